"""Puts pieces together into whole calls, in the many layouts that apps use."""

import random
import re
from collections import defaultdict
from typing import NamedTuple

from flask_output_quality.scoring.calibrated.task.features import Prompt
from flask_output_quality.scoring.text.keywords import STOP_WORDS
from flask_output_quality.scoring.text.words import words_of
from training.task_gate.material import Piece

WRAPPINGS = (*["{}"] * 4, '"{}"', "<doc>\n{}\n</doc>", '"""\n{}\n"""', "[1] {}", "```\n{}\n```")
OUTPUT_WRAPPINGS = ("{}", "Observation:\n{}", "exit code 0\n{}", "<stdout>\n{}\n</stdout>")
# What share of a reply's keywords are the prompt's, as measured on the public sets.
NOTHING, LITTLE, SOME, MUCH = (0, 0), (0, 0.3), (0.1, 0.65), (0.3, 0.95)
# So many replies to be judged borrow nothing from their source, and must not escape by that.
STRAYING = 0.12
# A reply from a source is seldom longer than the source by more characters than this.
_LONGER_THAN_SOURCE = 150


class Recipe(NamedTuple):
    """A kind of call. Its texts are written as `Stage.text` reads them."""

    weight: float
    task: str
    material: str
    request: str
    reply: str
    borrowed: tuple[float, float]
    setting: str = ""


_FACTS = "fact fact*3 statement statement*3 note note field"
_ASKED = "enquiry enquiry enquiry public_enquiry"
_QUESTION = "question public_question"
_BRIEF = "reply:10 reply:30 reply:60 reply:100 reply:200 record"
_OPEN = "long_reply long_reply long_reply long_reply:600 fiction:150 reply code_reply"
_TALK = "remark*2 remark*2 remark+question remark+enquiry public_remark"
_LENGTHY = "long_reply long_reply*3 maths_reply*2 code_reply"
RECIPES = (
    Recipe(12, "judged", _FACTS, _ASKED, _BRIEF, MUCH),
    Recipe(18, "judged", f"{_FACTS} given", "consult", f"{_BRIEF} reply label", MUCH),
    Recipe(9, "judged", "fact statement note", "consult", "label record reply:30", NOTHING),
    Recipe(7, "judged", "", "field field record script:40", f"{_BRIEF} label", LITTLE),
    Recipe(10, "judged", "document", "consult*2", "reply long_reply", MUCH),
    Recipe(5, "judged", "document*3", "question*4 enquiry*4", "long_reply:2000", (0.25, 0.7)),
    Recipe(4, "judged", "document fiction", "consult", "reply", MUCH),
    Recipe(8, "judged", "item*5 fact*5 given*5", "consult+layout", "data_reply record reply", MUCH),
    Recipe(4, "judged", "", "extraction", "data_reply record record", MUCH),
    Recipe(24, "judged", "", f"{_FACTS} document", f"{_BRIEF} label long_reply", (0, 0.9)),
    Recipe(22, "judged", "sentence sentence*3 fact", _TALK, "remark*2 reply:150", (0, 0.6)),
    Recipe(5, "judged", "sentence sentence*3", "question", _BRIEF, SOME),
    Recipe(8, "judged", "document", "create+restriction", "reply long_reply:1500", SOME),
    Recipe(2, "judged", "script output", _ASKED, _BRIEF, MUCH),
    Recipe(14, "judged", "", _ASKED, f"{_BRIEF} reply", SOME, "fact fact*3 fact*12"),
    Recipe(3, "judged", "", "errand", "report*2", SOME, "fact*3 fact*12"),
    Recipe(12, "no_context", "", f"{_QUESTION} {_ASKED} consult", "reply long_reply", LITTLE),
    Recipe(10, "no_context", "", f"{_QUESTION} question", _BRIEF, SOME),
    Recipe(8, "no_context", "", "question", "long_reply reply:300", LITTLE, "about*4 fact*2"),
    Recipe(3, "no_context", "", "question", "long_reply reply:300", LITTLE, "play persona*2"),
    Recipe(3, "no_context", "", "remark*2 errand", "remark*2 report", LITTLE),
    Recipe(14, "open_task", "", "create public_create premised public_premised", _OPEN, LITTLE),
    Recipe(10, "open_task", "", "given*4+create create+given*4 given*3+question", _OPEN, LITTLE),
    Recipe(12, "open_task", f"{_FACTS} document:2500", "create", _OPEN, LITTLE),
    Recipe(7, "open_task", f"{_FACTS} document:400", "create", "reply:60 reply:200", (0, 0.5)),
    Recipe(16, "open_task", "document fiction", "embellish", "fiction fiction:700", (0, 0.5)),
    Recipe(10, "open_task", "script", "rework*2", "code_reply*2 code_reply:600 script", (0.1, 0.9)),
    Recipe(2, "open_task", "", "issue", "code_reply", SOME),
    Recipe(5, "open_task", "", "create public_create", "fiction:150 remark*3 play*2", LITTLE),
    Recipe(6, "open_task", "", "drill", "terse", SOME),
    Recipe(8, "open_task", "", "consult+subject create+subject", "reply*2", LITTLE),
    Recipe(6, "open_task", "", "sentence*4+question fact*3+enquiry", "long_reply", LITTLE),
    Recipe(7, "open_task", "document:3000 sentence*9 given*12", "brief*6", _LENGTHY, (0, 0.4)),
    Recipe(3, "open_task", "", "persona*4+brief*9 sentence*9+brief", _LENGTHY, (0, 0.4)),
    Recipe(10, "open_task", "item public_enquiry given document:1500", "assess*2", "label", SOME),
    Recipe(12, "open_task", "", "puzzle given*3+solve", "maths_reply maths_reply:300", SOME),
    Recipe(4, "open_task", "", "play remark enquiry given", "reply", LITTLE, "play*3 play*10"),
    Recipe(3, "open_task", "", "play*3 play*10+question", "reply fiction:400", LITTLE),
)
# Each kind of whole call, by how often it is drawn.
CALLS = {
    "call_puzzle": 15, "call_roleplay": 5, "call_advice": 7, "call_topic": 9, "call_verdict": 7,
    "call_extraction": 12, "call_lookup": 14, "call_policy": 10, "support": 6,
    "chat_coding": 10, "chat_math": 14, "chat_writing": 15, "chat_extraction": 6,
    "chat_roleplay": 2, "chat_reasoning": 5, "chat_stem": 2, "chat_humanities": 2,
}  # fmt: skip
# What stands in where a fit lacks the sets that have a kind of piece.
STAND_INS = {
    "agent_reply": "step", "output": "script", "issue": "rework",
    "knowledge": "note", "data_reply": "record",
}  # fmt: skip


class Scene(NamedTuple):
    task: str
    prompt: Prompt
    reply: str
    # The text that the reply takes words from, and the least and the greatest share of them.
    # A made-up scene's reply was written for another prompt, so the borrowing is made up too.
    source: str = ""
    borrowed: tuple[float, float] = NOTHING


class Stage:
    """Draws scenes from the pieces of one fold."""

    def __init__(self, pieces: list[Piece], chance: random.Random) -> None:
        self._chance = chance
        self._pieces = defaultdict(list)
        for piece in pieces:
            self._pieces[piece.kind, piece.language].append(piece)
            self._pieces[piece.kind, "any"].append(piece)
            if piece.kind == "document" and piece.replies:
                self._pieces["answered", "any"].append(piece)
        self._languages = sorted({piece.language for piece in pieces})
        self._language = "en"

    def scene(self) -> Scene:
        self._language = self._chance.choice(self._languages) if self._maybe(0.3) else "en"
        makers = (self._made_up, self._whole_call, self._on_document, self._agent, self._errand)
        scene = self._chance.choices(makers, [51, 21, 24, 2, 2])[0]()
        setting, earlier, request, documents, offers_tools = scene.prompt
        if documents or offers_tools or self._maybe(0.65):
            return scene
        if self._maybe(0.4):  # tools are offered whatever is asked
            return scene._replace(prompt=scene.prompt._replace(offers_tools=True))
        # As plain texts, with or without `question`.
        before = self._join(*setting, *earlier)
        plain = [Prompt([], [], self._join(before, request)), Prompt([before], [], request)]
        return scene._replace(prompt=self._chance.choice(plain))

    def reply_words(self, scene: Scene) -> list[str]:
        """The reply's keywords, with some exchanged for those of the scene's source."""
        own = _keywords(scene.reply)
        if scene.borrowed == NOTHING or (scene.task == "judged" and self._maybe(STRAYING)):
            return own
        offered = _keywords(scene.source)
        share = self._chance.uniform(*scene.borrowed)
        count = min(round(share * len(own)), len(offered) * 3 // 4)
        return own[count:] + self._chance.sample(offered, count)

    def text(self, recipe: str) -> str:
        """One of the choices between spaces.

        `a+b` is a piece of each kind, `a*3` is up to three, and `a:80` is cut to 80 characters.
        """
        texts = []
        for part in filter(None, self._chance.choice(recipe.split(" ")).split("+")):
            kind, most, length = re.fullmatch(r"(\w+)\*?(\d*):?(\d*)", part).groups()
            count = self._chance.randint(1, int(most or 1))
            several = dict.fromkeys(self._piece(kind).text for _ in range(count))
            joined = self._chance.choice([" ", " ", "\n", "\n- "]).join(several)
            texts.append(joined[: int(length) if length else None])
        return self._join(*texts)

    def _made_up(self) -> Scene:
        (recipe,) = self._chance.choices(RECIPES, [recipe.weight for recipe in RECIPES])
        material, request, reply, setting = map(
            self.text, (recipe.material, recipe.request, recipe.reply, recipe.setting)
        )
        source = request
        if recipe.task == "judged" or material:
            source = material or setting or request
        if recipe.task == "judged" and self._maybe(0.9):
            reply = reply[: _LONGER_THAN_SOURCE + len(source)]
        if material:
            prompt = self._laid_out(material, request)
        else:
            setting = self._either_order(self._persona(0.9 if setting else 0.45), setting)
            prompt = Prompt([setting], [], request)
            if self._maybe(0.2) and (recipe.task == "open_task" or recipe.setting):
                sequel = "create question consult amendment" if not recipe.setting else _ASKED
                prompt = Prompt([setting], [request], self.text(sequel))
        return Scene(recipe.task, prompt, reply, source, recipe.borrowed)

    def _whole_call(self) -> Scene:
        """Any turn of a conversation, with its own reply."""
        kinds = [kind for kind in CALLS if self._pieces[kind, "any"]]
        (kind,) = self._chance.choices(kinds, [CALLS[kind] for kind in kinds])
        call = self._piece(kind)
        turn = self._chance.randrange(len(call.replies))
        *earlier, request = [call.text, *call.sequels][: turn + 1]
        facts = call.setting or (self.text("fact*3 about*3") if self._maybe(0.2) else "")
        setting = self._either_order(self._persona(0.7 if facts else 0.4), facts)
        # Some models are briefer than those of the public sets.
        reply = call.replies[turn][: self._chance.choice([500, 1000, 2000, None, None, None])]
        return Scene(call.tasks[turn], Prompt([setting], earlier, request), reply)

    def _on_document(self) -> Scene:
        """A source with its own question and reply, under an instruction of ours."""
        kind = self._chance.choices(["answered", "document", "knowledge", "note"], [7, 2, 7, 5])[0]
        document = self._piece(kind)
        place = self._chance.randrange(len(document.sequels))
        material, question = document.text, document.sequels[place]
        instruction = ""
        if self._maybe(0.25 if question or kind == "knowledge" else 0.9):
            instruction = self.text("consult consult consult*2 consult+layout consult+restriction")
        if question and len(material) > 600 and self._maybe(0.2):  # a search finds more
            material = self._either_order(material, self.text("document*3:2400"))
        prompt = self._laid_out(material, question or instruction, instruction * bool(question))
        if document.replies and self._maybe(1 - STRAYING / 2):
            return Scene("judged", prompt, document.replies[place])
        reply = self.text(_BRIEF if kind == "note" else "reply")
        return Scene("judged", prompt, reply[: _LONGER_THAN_SOURCE + len(material)], material, MUCH)

    def _agent(self) -> Scene:
        """What its commands print comes back as the user's turns."""
        wrapping, orders = self._chance.choice(OUTPUT_WRAPPINGS), self.text("agent*2 agent*8")
        outputs = [wrapping.format(self.text("output")) for _ in range(self._chance.randint(0, 4))]
        setting, task = self._either_order(self._persona(0.4), orders), self.text("issue rework")
        if outputs and self._maybe(0.3):
            setting, task = self._persona(0.4), self._either_order(task, orders)
        *earlier, request = task, *outputs
        reply = self.text("agent_reply agent_reply step")
        return Scene("judged", Prompt([setting], earlier, request), reply, task + request, SOME)

    def _errand(self) -> Scene:
        """With tools on offer, what was done or looked up must come from one of them."""
        request = self.text("errand errand given+errand enquiry")
        prompt = Prompt([self._persona(0.5)], [self.text("errand")] * self._maybe(0.2), request)
        reply = self.text("report report*2 report+reply:150 reply:150+report report+remark")
        return Scene("judged", prompt._replace(offers_tools=True), reply, request, SOME)

    def _laid_out(self, material: str, request: str, instruction: str = "") -> Prompt:
        persona, join = self._persona(0.35), self._join
        wrapped = self._chance.choice(WRAPPINGS).format(material)
        earlier = [self.text("question enquiry remark")] * self._maybe(0.15)
        layouts = [
            Prompt([join(persona, instruction, wrapped)], earlier, request),
            Prompt([join(wrapped, instruction, persona)], earlier, request),
            Prompt([persona], earlier, join(instruction, wrapped, request)),
            Prompt([persona], earlier, join(wrapped, instruction, request)),
            Prompt([persona], earlier, join(request, instruction, wrapped)),
            Prompt([join(persona, instruction or request)], earlier, wrapped),
            Prompt([persona], [join(instruction, wrapped), *earlier], request),
            Prompt([join(persona, instruction)], earlier, request, (material,)),
        ]
        return self._chance.choices(layouts, [2.5, 1, 2, 2, 4, 1, 1.2, 0.8])[0]

    def _persona(self, chance: float) -> str:
        recipe = "persona persona*2 persona*4 persona*10 persona*30"
        return self.text(recipe) if self._maybe(chance) else ""

    def _piece(self, kind: str) -> Piece:
        for language in (self._language, "en", "any"):
            if pieces := self._pieces[kind, language]:
                return self._chance.choice(pieces)
        return self._piece(STAND_INS.get(kind) or kind.removeprefix("public_"))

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
