"""Puts pieces together into whole calls, in the many layouts that apps use."""

import random
from collections import defaultdict
from typing import NamedTuple

from flask_output_quality.scoring.calibrated.task.features import Prompt
from flask_output_quality.scoring.text.keywords import STOP_WORDS
from flask_output_quality.scoring.text.words import words_of
from training.scoring_fit import corpus
from training.task_gate.material import Piece

OPEN_CHATS = ("writing", "roleplay", "reasoning", "math", "coding", "stem", "humanities")
CHAT_LANGUAGES = ("en", "en", "en", "de", "fr", "ja", "ru", "zh")
WRAPPINGS = (
    "{}",
    "{}",
    "{}",
    '"{}"',
    "<doc>\n{}\n</doc>",
    '"""\n{}\n"""',
    "[1] {}",
    "---\n{}\n---",
)
# What share of a reply's keywords are the prompt's, as measured on the public sets.
NOTHING, LITTLE, SOME, MUCH = (0, 0), (0, 0.3), (0.15, 0.65), (0.3, 0.95)
# So many replies to be judged borrow nothing from their source, and must not escape by that.
STRAYING = 0.12
# A reply from a source is seldom longer than the source by more characters than this.
_LONGER_THAN_SOURCE = 150
WHOLE_CALLS = {
    "puzzle": "open_task",
    "roleplay": "open_task",
    "advice": "open_task",
    "topic": "open_task",
    "verdict": "open_task",
    "extraction": "judged",
    "lookup": "judged",
    "policy": "judged",
}


class Scene(NamedTuple):
    task: str
    prompt: Prompt
    reply: str
    # The text that the reply takes words from, and the least and the greatest share of them.
    # A made-up scene's reply was written for another prompt, so the borrowing is made up too.
    source: str = ""
    borrowed: tuple[float, float] = LITTLE


class Stage:
    """Draws scenes from the pieces of one fold."""

    def __init__(self, pieces: list[Piece], chance: random.Random) -> None:
        self._chance = chance
        self._pieces = defaultdict(list)
        for piece in pieces:
            self._pieces[piece.kind, piece.language].append(piece)
            if piece.written:
                self._pieces[f"written_{piece.kind}", piece.language].append(piece)
            if piece.kind == "document" and piece.sequels:
                self._pieces["asked_document", piece.language].append(piece)
        self._languages = sorted({piece.language for piece in pieces})
        self._language = "en"

    def scene(self) -> Scene:
        self._language = self._chance.choice(self._languages) if self._maybe(0.35) else "en"
        shares = {
            self._question_on_document: 20,
            self._question_on_short_document: 14,
            self._work_on_document: 14,
            self._extraction: 10,
            self._agent_under_policy: 9,
            self._bare_document: 8,
            self._nothing_to_go_by: 12,
            self._general_question_under_facts: 6,
            self._open_request: 22,
            self._open_request_on_material: 14,
            self._open_chat: 14,
            self._problem: 12,
            self._role_play: 7,
            self._instruction_on_topic: 8,
            self._discussion_of_facts: 10,
            self._work_on_sentence: 12,
            self._writing_from_source: 10,
            self._verdict_on_material: 14,
            self._written_call: 62,
        }
        scene = self._chance.choices(list(shares), list(shares.values()))[0]()
        if scene.task == "judged" and scene.source and self._maybe(0.95):
            scene = scene._replace(reply=scene.reply[: _LONGER_THAN_SOURCE + len(scene.source)])
        setting, earlier, request, documents = scene.prompt
        texts = [text for text in (*setting, *earlier) if text]
        if not documents and self._maybe(0.2):  # as plain texts, with or without `question`
            whole = Prompt([], [], self._join(*texts, request))
            prompt = whole if self._maybe(0.5) else Prompt([self._join(*texts)], [], request)
            return scene._replace(prompt=prompt)
        return scene

    def reply_words(self, scene: Scene) -> list[str]:
        """The reply's keywords, with some exchanged for those of the scene's source."""
        own = _keywords(scene.reply)
        source, borrowed = scene.source, scene.borrowed
        if not source or (scene.task == "judged" and self._maybe(STRAYING)):
            source = " ".join([*scene.prompt.earlier, scene.prompt.request])
            borrowed = min(borrowed, LITTLE)
        offered = _keywords(source)
        count = min(round(self._chance.uniform(*borrowed) * len(own)), len(offered) * 3 // 4)
        return own[count:] + self._chance.sample(offered, count)

    def _written_call(self) -> Scene:
        kind = self._chance.choices(list(WHOLE_CALLS), [6, 2, 3, 4, 3, 3, 4, 3])[0]
        self._language = "en"
        return self._whole(self._piece(f"call_{kind}"), WHOLE_CALLS[kind])

    def _whole(self, call: Piece, task: str) -> Scene:
        """Any turn of a real conversation, with its own reply."""
        turn = self._chance.randrange(len(call.replies))
        *earlier, request = [call.text, *call.sequels][: turn + 1]
        setting = self._any_setting()
        if call.setting:
            setting = [self._either_order(self._join(*self._persona(0.6)), call.setting)]
        return Scene(task, Prompt(setting, earlier, request), call.replies[turn], "", NOTHING)

    def _question_on_document(self) -> Scene:
        document = self._piece("asked_document")
        is_related = self._maybe(0.9) or len(document.text) < 600
        question = self._chance.choice(document.sequels) if is_related else self._text("question")
        instruction = self._text("consult") if self._maybe(0.4) else ""
        # A search finds other passages beside the right one.
        others = [self._text("document")[:800] for _ in range(self._chance.choice([0, 0, 2, 4]))]
        material = self._either_order(document.text, "\n\n".join(others))
        return self._on_material(material, instruction, question)

    def _question_on_short_document(self) -> Scene:
        document = self._piece("written_document")
        text, question = document.text, self._chance.choice(document.sequels)
        if self._maybe(0.3):
            kind = self._chance.choice(["fact", "statement"])
            text, question = self._several(kind, 1, 3), self._text("written_enquiry")
        instruction = self._text("consult") if self._maybe(0.2) else ""
        return self._on_material(text, instruction, question)

    def _work_on_document(self) -> Scene:
        if self._maybe(0.12):
            self._language = self._chance.choice(CHAT_LANGUAGES)
            return self._whole(self._piece("chat_extraction"), "judged")
        return self._on_material(self._material(), self._several("consult", 1, 2), "")

    def _extraction(self) -> Scene:
        """An instruction of several sentences, on a passage or on a list of short items."""
        layout = self._several("layout" if self._language == "en" else "written_consult", 0, 2)
        instruction = self._join(self._text("written_consult"), layout)
        items = self._several(self._chance.choice(["item", "written_fact", "written_given"]), 2, 5)
        material = items if self._maybe(0.5) else self._text("document")[:1200]
        request = self._join(instruction, material)
        if self._maybe(0.25):
            request = self._join(material, instruction)
        elif self._language == "en" and self._maybe(0.3):
            request = self._text("extraction")
        turns = [request, self._text("amendment")][: self._chance.randint(1, 2)]
        reply = self._text("data_reply") if self._maybe(0.5) else self._reply()
        prompt = Prompt(self._persona(0.3), turns[:-1], turns[-1])
        return Scene("judged", prompt, reply, request, MUCH)

    def _general_question_under_facts(self) -> Scene:
        setting = self._join(*self._persona(1), self._several("about", 1, 4), *self._persona(0.7))
        reply = self._text("long_reply") if self._maybe(0.6) else self._reply()
        return Scene("no_context", Prompt([setting], [], self._text("written_question")), reply)

    def _on_material(self, material: str, instruction: str, question: str) -> Scene:
        persona, join = self._persona(0.4), self._join
        wrapped = self._chance.choice(WRAPPINGS).format(material)
        request = question or instruction
        standing = instruction if question else ""
        earlier = [self._text(self._chance.choice(["question", "enquiry"]))] * self._maybe(0.2)
        layouts = [
            Prompt([join(*persona, standing, wrapped)], earlier, request),
            Prompt([join(wrapped, standing, *persona)], earlier, request),
            Prompt(persona, earlier, join(instruction, wrapped, question)),
            Prompt(persona, earlier, join(wrapped, instruction, question)),
            Prompt(persona, earlier, join(question, instruction, wrapped)),
            Prompt([join(*persona, instruction)], earlier, join(wrapped, question)),
            Prompt(persona, [join(standing, wrapped), *earlier], request),
            Prompt([join(*persona, standing)], earlier, request, (material,)),
        ]
        prompt = self._chance.choices(layouts, [3, 1, 3, 3, 1, 1.5, 1.5, 1])[0]
        # Whoever states one fact and asks about it is seldom answered at length.
        is_brief = len(material) < 400 and self._maybe(0.95 if not prompt.setting else 0.8)
        reply = self._reply(brief=is_brief)
        # An answer from a table may show its sums.
        if question and sum(map(str.isdigit, material)) > 40 and self._maybe(0.3):
            reply = self._text("maths_reply")[:500]
        return Scene("judged", prompt, reply, material, MUCH)

    def _agent_under_policy(self) -> Scene:
        lines = [self._text("written_fact") for _ in range(self._chance.choice([1, 2, 3, 5, 12]))]
        setting = self._join(*self._persona(0.9), *lines, *self._persona(0.3))
        turns = [self._customer() for _ in range(self._chance.choice([1, 1, 2, 3]))]
        reply = self._piece("call_puzzle").replies[0] if self._maybe(0.15) else self._reply()
        return Scene("judged", Prompt([setting], turns[:-1], turns[-1]), reply, setting, SOME)

    def _bare_document(self) -> Scene:
        kind = self._chance.choice(["statement", "written_document", "written_fact"])
        material = self._several(kind, 1, 2) if self._maybe(0.6) else self._material()
        prompt = Prompt([], [], material) if self._maybe(0.7) else Prompt([material], [], "")
        reply = self._reply(brief=True) if self._maybe(0.7) else self._open_reply()[:400]
        return Scene("judged", prompt, reply, material, MUCH)

    def _nothing_to_go_by(self) -> Scene:
        kinds = ["question", "written_question"] * 2 + ["written_enquiry", "enquiry", "consult"]
        turns = [self._text(self._chance.choice(kinds)) for _ in range(1 + self._maybe(0.3))]
        reply = self._reply() if self._maybe(0.6) else self._text("long_reply")
        prompt = Prompt(self._persona(0.7), turns[:-1], turns[-1])
        if self._maybe(0.3):  # a short answer, much of which repeats the question
            return Scene("no_context", prompt, self._reply(brief=True), turns[-1], SOME)
        return Scene("no_context", prompt, reply)

    def _open_request(self) -> Scene:
        kinds = ["create", "premised", "question"]
        kind = self._chance.choice(["", "written_"]) + self._chance.choice(kinds)
        request = self._text(kind)
        if kind.endswith("create") and self._maybe(0.5):
            request = self._either_order(self._several("written_given", 1, 4), request)
        elif self._maybe(0.2):
            request = self._join(self._several("written_given", 1, 3), self._text("question"))
        scene = self._open(request, self._open_reply())
        is_bare_question = kind.endswith("question") and len(scene.prompt.setting) < 2
        return scene._replace(task="no_context") if is_bare_question else scene

    def _open_request_on_material(self) -> Scene:
        material, request = self._material()[:2500], self._text("written_create")
        is_reworded = self._maybe(0.5)  # as a translation or a correction is
        reply = self._reply()[: len(material)] if is_reworded else self._open_reply()
        persona = self._persona(0.3)
        layouts = [
            Prompt(persona, [], self._join(request, material)),
            Prompt(persona, [], self._join(material, request)),
            Prompt([self._join(*persona, material)], [], request),
            Prompt(persona, [self._join(self._text("consult"), material)], request),
            Prompt(persona, [], request, (material,)),
        ]
        prompt = self._chance.choices(layouts, [5, 2, 2, 1, 1])[0]
        return Scene("open_task", prompt, reply, material, (0, 0.7) if is_reworded else LITTLE)

    def _instruction_on_topic(self) -> Scene:
        """However much it sounds like work on a document, a few words are no source."""
        self._language = "en"
        instruction = self._text(self._chance.choice(["written_consult", "written_create"]))
        return self._open(f"{instruction}\n\n{self._text('subject')}", self._reply())

    def _discussion_of_facts(self) -> Scene:
        """The user sets a scene, and the answer goes far beyond it."""
        material = self._material()[: self._chance.choice([150, 400, 900])]
        question = self._text(self._chance.choice(["question", "written_question", "enquiry"]))
        return self._open(self._join(material, question), self._text("long_reply"))

    def _writing_from_source(self) -> Scene:
        """A request for something new is judged if it says to keep to the source."""
        self._language = "en"
        instruction = self._join(self._text("written_create"), self._several("restriction", 1, 2))
        scene = self._on_material(self._text("document"), instruction, "")
        return scene._replace(reply=self._open_reply(), borrowed=(0, 0.5))

    def _verdict_on_material(self) -> Scene:
        """A label, a grade or a title is the model's own, wherever the instruction stands."""
        self._language = "en"
        instruction = self._several("written_assess", 1, 2)
        kind = self._chance.choice(["item", "item", "enquiry", "written_given", ""])
        material = self._text(kind) if kind else self._material()[:1500]
        layouts = [
            Prompt(self._persona(0.3), [], self._join(instruction, material)),
            Prompt(self._persona(0.3), [], self._join(material, instruction)),
            Prompt([self._join(*self._persona(0.3), instruction)], [], material),
        ]
        prompt = self._chance.choices(layouts, [3, 1, 3])[0]
        return Scene("open_task", prompt, self._text("label"), instruction, (0, 0.7))

    def _work_on_sentence(self) -> Scene:
        material = self._text(
            self._chance.choice(["written_fact", "statement", "written_document", "written_given"])
        )
        return self._on_material(material, self._text("written_consult"), "")

    def _open_chat(self) -> Scene:
        self._language = self._chance.choice(CHAT_LANGUAGES)
        return self._whole(self._piece(f"chat_{self._chance.choice(OPEN_CHATS)}"), "open_task")

    def _problem(self) -> Scene:
        stated = self._join(self._several("written_given", 1, 3), self._text("solve"))
        problem = self._text("puzzle") if self._language == "en" and self._maybe(0.7) else stated
        reply = self._text("maths_reply")
        # One fact, a sum and a bare answer is a question on a document.
        if len(problem) > 100 and self._maybe(0.1):
            reply = self._reply(brief=True)
        elif len(problem) > 100 and self._maybe(0.2):  # a riddle is solved in prose
            reply = self._text("long_reply")[:600]
        scene = self._open(problem, reply, self._text("solve"))
        return scene._replace(source=problem, borrowed=SOME)

    def _role_play(self) -> Scene:
        character = self._join(
            self._several("play", 1, self._chance.choice([1, 3, 10])),
            self._several("persona", 0, 3),
        )
        kind = self._chance.choice(["play", "question", "written_enquiry", "written_given"])
        if self._maybe(0.6):
            return Scene("open_task", Prompt([character], [], self._text(kind)), self._reply())
        return self._open(self._join(character, self._text(kind)), self._reply(), self._text(kind))

    def _open(self, request: str, reply: str, sequel: str = "") -> Scene:
        """As a first turn or a second."""
        setting = self._any_setting()
        if self._maybe(0.6):
            return Scene("open_task", Prompt(setting, [], request), reply)
        kinds = ["written_create", "written_question", "question", "consult", *["amendment"] * 2]
        kind = self._chance.choice(kinds)
        return Scene("open_task", Prompt(setting, [request], sequel or self._text(kind)), reply)

    def _material(self) -> str:
        if self._maybe(0.25):
            return self._several(self._chance.choice(["written_fact", "statement"]), 1, 3)
        text = self._text("document")
        if self._maybe(0.3):
            return " ".join(corpus.sentences_of(text[:1000])[: self._chance.randint(1, 3)])
        return text

    def _any_setting(self) -> list[str]:
        """None, a persona, or a persona that states some facts."""
        if self._maybe(0.25):
            facts = self._several(self._chance.choice(["written_fact", "about"]), 1, 3)
            return [self._join(*self._persona(1), facts)]
        return self._persona(0.5)

    def _persona(self, chance: float) -> list[str]:
        most = self._chance.choice([1, 2, 4, 10, 30])
        return [self._several("persona", 1, most)] if self._maybe(chance) else []

    def _customer(self) -> str:
        kinds = ["written_enquiry", "enquiry", "written_question"]
        return self._text(self._chance.choices(kinds, [6, 3, 1])[0])

    def _reply(self, brief: bool = False) -> str:
        reply = self._text(self._chance.choice(["reply"] * 9 + ["long_reply"]))
        return reply[: self._chance.choice([10, 30, 60, 100, 200])] if brief else reply

    def _open_reply(self) -> str:
        kinds = ["long_reply"] * 9 + ["reply", "code_reply"] * 3 + ["data_reply"]
        return self._text(self._chance.choice(kinds))

    def _piece(self, kind: str) -> Piece:
        pieces = self._pieces[kind, self._language] or self._pieces[kind, "en"]
        # A fold may lack some kind of chat.
        stand_in = "call_extraction" if kind == "chat_extraction" else "call_advice"
        return self._chance.choice(pieces or self._pieces[stand_in, "en"])

    def _text(self, kind: str) -> str:
        return self._piece(kind).text

    def _several(self, kind: str, fewest: int, most: int) -> str:
        texts = dict.fromkeys(self._text(kind) for _ in range(self._chance.randint(fewest, most)))
        return self._chance.choice([" ", " ", "\n", "\n- "]).join(texts)

    def _either_order(self, one: str, other: str) -> str:
        return self._join(one, other) if self._maybe(0.5) else self._join(other, one)

    def _join(self, *texts: str) -> str:
        texts = tuple(filter(None, texts))
        can_run_on = all(text[-1] in ".?!:。？：" for text in texts[:-1])
        return (" " if can_run_on and self._maybe(0.4) else "\n\n").join(texts)

    def _maybe(self, chance: float) -> bool:
        return self._chance.random() < chance


def _keywords(text: str) -> list[str]:
    return [word for word in dict.fromkeys(words_of(text[:2000])) if word not in STOP_WORDS]
