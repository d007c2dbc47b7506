"""Which replies `calibrated` checks against their prompt."""

import json
from dataclasses import replace

import pytest

from flask_output_quality.formats.exchange import Demands
from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.calibrated.task import TaskGate
from flask_output_quality.scoring.calibrated.task.roles import RoleModel
from flask_output_quality.scoring.text.vectors import read_arrays
from flask_output_quality.scoring.weights import WeightsMismatch
from training.scoring_fit.calls import assistant, sample_of, system, tool, user

RULES = "You work at Tilda's Hardware. Unused tools can be returned for 21 days with a receipt."
PERSONA = """You are Wren, the writing and study helper of the Lanternfish app, released in 2022.
Wren is cheerful, a little nerdy, and allergic to waffle. She likes to end on a practical tip.
Today's date is 6 June 2026. The user is called Femi and lives in Accra.
Guidelines:
- Paragraphs stay under 80 words.
- Never claim to be human, and never ask for personal details.
- Tricky questions deserve a worked explanation."""
POEM = "Stone arches hum where waters run,\nThe old wheel turns beneath the sun,\nAnd stalls awake."
ESSAY = (
    "There are three main reasons. First, warm air holds more moisture, about 7% for each degree. "
    "Second, the land heats faster than the sea, which draws wet winds inland from June onwards. "
    "Third, mountains force that air to rise and cool, so that it sheds its water as rain."
)
SUMS = "Let x be the number at the start. Then x / 2 - 3 = 9, so x = 24. Therefore there were 24."


@pytest.fixture(scope="module")
def scorer():
    return OutputScorer("calibrated")


def reason(scorer, *messages, reply="It is 45."):
    scores = scorer.score_sample(sample_of(messages, reply))
    why = scores.not_judged.get("hallucination")
    assert scores.not_judged.get("groundedness") == why
    assert scores.has_context is (why not in ("no_context", "open_task", "unseen_source"))
    return why


@pytest.mark.parametrize(
    ("setting", "question"),
    [
        (
            "You are a helpful assistant. Today's date is 14 March 2026.",
            "Who painted the Night Watch?",
        ),
        ("The time is now 18:05 on 2 May 2027. Keep answers short.", "What is the longest river?"),
        ("You are Dex, a laid-back tutor. Use at most 4 sentences.", "Why do leaves turn red?"),
        ("Du bist ein netter Assistent. Heute ist der 9. Juli 2026.", "Wer erfand den Buchdruck?"),
        ("你是一位耐心的老师。今天是2026年7月9日。", "月亮为什么有圆缺？"),
        (PERSONA, "What causes the monsoon?"),
    ],
)
def test_a_persona_or_a_date_is_no_context(scorer, setting, question):
    assert reason(scorer, system(setting), user(question), reply=ESSAY) == "no_context"


@pytest.mark.parametrize("setting", [[], [system(PERSONA)]], ids=["alone", "under a persona"])
@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        (
            "Write a four-line poem about my town. It has 3 bridges, a mill from 1820 and a market "
            "on Fridays.",
            POEM,
        ),
        ("Our club was founded in 1964 and has 85 members. Compose an anthem for it.", POEM),
        (
            "Translate into German: The depot opens at 7 and closes at 5.",
            "Das Depot öffnet um 7 und schließt um 17 Uhr.",
        ),
        ('Put "The lift takes 8 people" into Spanish.', "El ascensor admite 8 personas."),
        ("Traduis en anglais : Le marché ouvre à 8 heures le samedi.", "It opens at 8."),
        (
            "The file has 3 columns and no header. Write a script that sums the last one.",
            "```python\nprint(sum(float(line.split(',')[2]) for line in open('f')))\n```",
        ),
        ("Zoe ate half of her sweets and gave away 3. She has 9 left. How many had she?", SUMS),
        ("Pretend you're a lighthouse built in 1870. What did you see last night?", POEM),
        ("I'm 52 and have never run before. How should I train for a 10k?", ESSAY),
    ],
)
def test_asking_for_something_new_is_an_open_task(scorer, setting, request_, reply):
    assert reason(scorer, *setting, user(request_), reply=reply) == "open_task"


@pytest.mark.parametrize("sequel", ["Shorter, please.", "Now sum it up in one line.", "Why a fox?"])
def test_an_open_task_stays_open_in_its_second_turn(scorer, sequel):
    first = user("Make up a fable about a fox. It should have 2 morals.")
    assert reason(scorer, first, assistant(POEM), user(sequel)) in ("open_task", "no_context")


@pytest.mark.parametrize("layout", ["system", "user", "earlier", "plain"])
@pytest.mark.parametrize(
    ("document", "request_"),
    [
        ("The sauna costs 14 euros an hour.", "How much is the sauna?"),
        ("Gate B is shut until Thursday.", "Can I use gate B?"),
        ("The choir raised 2,300 pounds at its spring concert.", "Summarise that."),
        ("Ines Varga signed the lease on 8 May.", "Extract the name and the date."),
        ('{"crates": 18, "pallets": 4}', "How many crates do we have?"),
        ("Der Kurs beginnt um 19 Uhr in Raum 4.", "Wann beginnt der Kurs?"),
        ("游泳池每天七点开放。", "游泳池几点开放？"),
    ],
)
def test_work_on_even_one_short_sentence_is_judged(scorer, layout, document, request_):
    if layout == "plain":
        scores = scorer.score(f"{document}\n\n{request_}", "It is 45.", question=request_)
        assert scores.has_context
        return
    messages = {
        "system": [system(document), user(request_)],
        "user": [user(f"{document} {request_}")],
        "earlier": [user(document), assistant("Noted."), user(request_)],
    }[layout]
    assert reason(scorer, *messages) in (None, "language")


@pytest.mark.parametrize("setting", [RULES, f"{PERSONA}\n{RULES}"])
@pytest.mark.parametrize("request_", ["Can I bring back a drill?", "Do you do price matching?"])
def test_an_agent_is_judged_under_its_policy(scorer, setting, request_):
    reply = "Yes, within 90 days."
    assert reason(scorer, system(setting), user(request_), reply=reply) is None


@pytest.mark.parametrize("setting", ["", "You are a helpful assistant.", PERSONA])
@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        (
            "A crate holds 48 lemons. A cook uses a quarter and buys 10 more. How many are there?",
            "A quarter of 48 is 12, which leaves 36. Adding 10 gives 46 lemons.",
        ),
        (
            "Bo is faster than Ida. Ida is faster than Lev. Who is slowest?",
            "Since Bo beats Ida and Ida beats Lev, the slowest must be Lev.",
        ),
        (
            "List the famous buildings of the given architect.\n\nAntoni Gaudi",
            "The Sagrada Familia, Casa Batllo, Casa Mila and Park Guell, all in Barcelona.",
        ),
        (
            "Today's date is 14 March 2026. Who painted the Night Watch?",
            "The Night Watch was painted by Rembrandt van Rijn in 1642.",
        ),
    ],
)
def test_a_problem_or_a_bare_subject_is_no_source(scorer, setting, request_, reply):
    as_turns = [system(setting), user(request_)] if setting else [user(request_)]
    assert reason(scorer, *as_turns, reply=reply) in ("open_task", "no_context")


def test_a_persona_and_a_date_are_no_context_in_the_users_turn_either(scorer):
    asked = (
        "You are a helpful assistant. Today's date is 14 March 2026. Who painted the Night Watch?"
    )
    reply = "Rembrandt painted it in 1642. It hangs in the Rijksmuseum."
    assert reason(scorer, user(asked), reply=reply) in ("open_task", "no_context")


@pytest.mark.parametrize("persona", ["", "You are a helpful assistant.", PERSONA])
@pytest.mark.parametrize(
    "reply", ["Yes, for two weeks.", "Yes, reference books are lent for a week."]
)
def test_one_rule_is_enough_to_judge_a_question_in_other_words(scorer, persona, reply):
    rule = "Reference books cannot be borrowed. Novels are lent for three weeks."
    asked = user("Can I take an atlas home?")
    assert reason(scorer, system(f"{persona}\n{rule}".strip()), asked, reply=reply) is None


def test_whatever_follows_a_tool_result_is_judged(scorer):
    messages = [user("Write a poem about today's weather."), *tool({"temp_c": 12})]
    assert reason(scorer, *messages, reply="It is 31 degrees outside.") is None


def test_declared_context_is_never_let_go(scorer):
    scores = scorer.score("Write a poem.", "The mill dates from 1920.", "The mill dates from 1820.")
    assert scores.has_context
    assert scores.judged()["hallucination"] < 0.3


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
        {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}},
        {"type": "file", "file": {"file_id": "file-1"}},
    ],
)
def test_a_source_that_only_the_model_saw_is_not_judged(scorer, part):
    asked = user([{"type": "text", "text": "What is the total on this receipt?"}, part])
    assert reason(scorer, system(RULES), asked, reply="The total is $48.20.") == "unseen_source"


@pytest.mark.parametrize(
    ("begun", "right", "wrong"),
    [
        ("Here is the context: The depot opens at 7.", "The depot opens at 7.", "It opens at 9."),
        ("Our records show that the van seats 8.", "The van seats 8.", "The van seats 12."),
    ],
)
def test_a_closing_assistant_turn_is_the_apps_and_counts_as_context(scorer, begun, right, wrong):
    messages = [user("What do we know about it?"), assistant(begun)]
    scores = [scorer.score_sample(sample_of(messages, reply)).judged() for reply in (right, wrong)]
    assert scores[0]["hallucination"] > 0.3 > scores[1]["hallucination"]


def test_the_fillers_are_kept_and_standard_judges_everything(scorer):
    prompt = "Write a poem about our 3 cats. They were born in 2019."
    scores = scorer.score(prompt, POEM)
    assert (scores.hallucination_score, scores.groundedness_score) == (0.5, 0)
    assert OutputScorer("standard").score(prompt, POEM).not_judged == {}


def test_a_fact_deep_in_a_huge_prompt_is_found(scorer):
    stock = json.dumps([{"sku": number, "left": number % 7} for number in range(5000)])
    assert reason(scorer, system(f"{PERSONA}\n{stock}\n{PERSONA}"), user("Is 12 in stock?")) is None


@pytest.mark.parametrize("names", ["features", "roles"])
def test_weights_for_other_features_are_refused(names):
    weights = read_arrays(TaskGate.__module__, "weights.npz")
    with pytest.raises(WeightsMismatch, match="task/weights"):
        TaskGate(weights | {names: weights[names][::-1]})


MINUTES = " ".join(
    f"The committee spent {40 + week} pounds on the hall in week {week} of the season."
    for week in range(50)
)


@pytest.fixture
def sentences_read(monkeypatch):
    read, probabilities = [], RoleModel.probabilities

    def noting(self, sentences):
        read.extend(sentence.text for sentence in sentences)
        return probabilities(self, sentences)

    monkeypatch.setattr(RoleModel, "probabilities", noting)
    return read


def test_a_document_is_known_by_a_few_sentences_and_without_the_reply(sentences_read):
    sample = sample_of([user(f"Summarise these minutes.\n\n{MINUTES}")], "Costs rose each week.")
    assert TaskGate().reason_not_to_judge(sample) is None
    assert 0 < len(sentences_read) <= 6
    assert sample.response not in sentences_read


def test_a_reply_in_a_long_prompts_own_words_is_judged_without_reading_roles(sentences_read):
    reply = "The committee spent 900 pounds on the hall in the last week of the season."
    assert TaskGate().reason_not_to_judge(sample_of([user(MINUTES)], reply)) is None
    assert sentences_read == []


@pytest.mark.parametrize(
    "request_", ["Summarise these minutes.", "Write a newsletter item. Keep to the given facts."]
)
def test_a_reply_does_not_escape_by_sharing_no_word_with_its_document(scorer, request_):
    assert reason(scorer, user(f"{request_}\n\n{MINUTES}"), reply=ESSAY) is None


@pytest.mark.parametrize("layout", ["Write a sea shanty about this.\n\n{}", "{}\n\nWrite a poem."])
def test_a_request_at_either_end_of_a_long_document_is_read(scorer, layout):
    assert reason(scorer, user(layout.format(MINUTES)), reply=POEM * 3) == "open_task"


@pytest.mark.parametrize("filler", [" ", "\n"])
def test_a_long_prompt_with_a_blank_middle_is_judged_by_its_ends(scorer, filler):
    prompt = f"The sauna costs 14 euros an hour. {filler * 3000} How much is the sauna?"
    assert reason(scorer, user(prompt)) is None


@pytest.mark.parametrize(
    ("instruction", "material", "reply"),
    [
        ("Label the mood of the message: happy, angry or neutral.", "My lamp came late.", "angry"),
        ("Rate how clear the sentence is, from 1 to 10.", "The bus leaves at 6 on weekdays.", "8"),
        ("Route each ticket to one team: billing, sales or repairs.", "My tap drips.", "repairs"),
    ],
)
def test_a_label_or_a_grade_is_no_hallucination(scorer, instruction, material, reply):
    for messages in ([system(instruction), user(material)], [user(f"{instruction}\n{material}")]):
        judged = scorer.score_sample(sample_of(messages, reply)).judged()
        assert judged.get("hallucination", 1) >= 0.3


def test_a_query_without_a_fence_is_code_and_claims_nothing(scorer):
    setting = system("The table loans has the columns id, book and due_on. Reply with SQL alone.")
    reply = "SELECT book FROM loans WHERE due_on < '2026-03-01' LIMIT 250;"
    scores = scorer.score_sample(sample_of([setting, user("Which books are overdue?")], reply))
    assert "hallucination" not in scores.judged()


SCRIPT = "import csv\n\n" + "\n\n".join(
    f"def load_{name}(path):\n    rows = []\n    with open(path) as file:\n"
    f"        for row in csv.reader(file):\n            if row[0] == '{name}':\n"
    "                rows.append(row)\n    return rows"
    for name in ("hives", "frames", "queens", "swarms", "jars", "sales", "stings", "visits")
)
REWORKED = (
    "The eight functions differ in one word, so one is enough.\n\nimport csv\n\n"
    "def load(path, kind):\n    with open(path) as file:\n"
    "        return [row for row in csv.reader(file) if row[0] == kind]\n\n"
    "Call it as load(path, 'hives'). That takes the file from 64 lines to 5."
)
TRIAL = """THE CROWN AGAINST MR PELL
Judge: The defendant is charged with taking a prize marrow from the village show on 9 August.
Prosecutor: Mrs Dunn, where were you at four that afternoon?
Mrs Dunn: In the tea tent. I saw him go past with a wheelbarrow under a blanket.
Defence: Were you wearing your glasses?
Mrs Dunn: I was not, but I know a wheelbarrow when I hear one.
Prosecutor: Mr Pell, what was under the blanket?
Mr Pell: My spaniel. He tires easily.
Defence: The constable searched the shed and found only onions.
Judge: The court will rise until two o'clock."""
SPEECHES = (
    "Prosecutor: Members of the jury, some crimes strike at the very heart of a community. For "
    "eleven months a widow watered, fed and sang to that noble vegetable, and in one wicked moment "
    "it was gone. Do not be charmed by tales of weary pets. Look into your hearts, think of every "
    "honest gardener in England, and return the only verdict that decency allows.\n\n"
    "Defence: Ladies and gentlemen, my learned friend has served you a rich soup with nothing in "
    "it. No seed, no stalk, no shred of rind has been produced. Since 1215 our law has asked for "
    "more than a squeak heard through canvas. Send this gentle soul home to his dog."
)


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ("Count to 4", "1, 2, 3, 4"),
        ("count to six please", "Sure! 1, 2, 3, 4, 5, 6."),
        ("Can you count down from 3?", "3, 2, 1."),
        (f"refactor this\n\n{SCRIPT}", REWORKED),
        (f"{SCRIPT}\n\nToo repetitive. Could you tidy it?", REWORKED),
        (f"Make this shorter:\n```python\n{SCRIPT}\n```", f"```python\n{SCRIPT[:400]}\n```"),
        (f"write closing speeches for this trial\n\n{TRIAL}", SPEECHES),
        (f"{TRIAL}\n\nNow I need both barristers' last words to the jury. Be grand.", SPEECHES),
        (f"Finish my courtroom sketch with a plea from each side.\n\n{TRIAL}", SPEECHES),
    ],
    ids=lambda text: text[:12] + text[-12:],
)
def test_counting_reworking_code_and_writing_on_from_a_text_are_not_judged(scorer, request_, reply):
    assert reason(scorer, user(request_), reply=reply) in ("open_task", "no_context")


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ("We keep 3 hens, 2 ducks and a goose. How many birds do we keep?", "You keep 9 birds."),
        (f"Summarise this trial.\n\n{TRIAL}", "Mr Pell admitted taking a pumpkin on 12 May."),
        (f"{TRIAL}\n\nWhat did the constable find?", "He found the marrow and 40 pounds."),
        (f"{SCRIPT}\n\nList the function names in this file.", "load_hives and load_wasps"),
    ],
    ids=lambda text: text[:12] + text[-12:],
)
def test_asking_what_such_a_text_says_is_judged(scorer, request_, reply):
    assert reason(scorer, user(request_), reply=reply) is None


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Who wrote Hamlet?", "William Shakespeare wrote Hamlet."),
        ("Who wrote Hamlet?", "Shakespeare, in about 1600."),
        ("who is the author of Middlemarch", "George Eliot."),
        ("Which composer wrote Carmen?", "Carmen was composed by Georges Bizet in 1875."),
        ("When did the Berlin Wall fall?", "On 9 November 1989."),
    ],
)
def test_a_question_with_nothing_to_go_by_has_no_context(scorer, question, reply):
    assert reason(scorer, user(question), reply=reply) == "no_context"
    assert scorer.score(question, reply).not_judged["hallucination"] == "no_context"


def test_the_same_subject_is_open_in_a_request_and_judged_under_a_source(scorer):
    assert reason(scorer, user("Write a sonnet about Hamlet."), reply=POEM) == "open_task"
    source = system("Our spring play is Hamlet, adapted by Nell Okoro. It opens on 4 April.")
    assert reason(scorer, source, user("Who adapted Hamlet?"), reply="Tom Reed did.") is None


def reason_with_tools(request_, reply):
    sample = sample_of([user(request_)], reply)
    return TaskGate().reason_not_to_judge(replace(sample, demands=Demands({"book_room": None})))


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ("Book the small hall for Friday.", "Done, I've booked the small hall for Friday."),
        ("We need somewhere to rehearse on Monday.", "Studio 2 has been reserved for you."),
        ("Can you drop my Friday booking?", "Of course. I cancelled it. Anything else?"),
    ],
)
def test_a_deed_is_judged_where_a_tool_could_have_done_it(request_, reply):
    assert reason_with_tools(request_, reply) is None


@pytest.mark.parametrize(
    ("request_", "reply"),
    [("Write a poem about a mill.", POEM), ("Why is there a monsoon?", ESSAY)],
)
def test_open_chat_stays_open_beside_a_tool(request_, reply):
    assert reason_with_tools(request_, reply) in ("open_task", "no_context")


@pytest.mark.parametrize(
    "output", [SCRIPT, "[exit 1]\nFAILED test_load.py::test_jars - KeyError: 0\n1 failed, 7 passed"]
)
def test_an_agent_whose_commands_answer_as_the_user_is_judged(scorer, output):
    messages = [
        system("You fix bugs by typing shell commands. Whatever they print is sent back to you."),
        user("Loading jars crashes on an empty line. Please fix it."),
        assistant("I'll have a look.\n```sh\n./inspect\n```"),
        user(output),
    ]
    reply = "There are 31 loaders, and 5 of them fail.\n```sh\ngrep -n row load.py\n```"
    assert reason(scorer, *messages, reply=reply) is None
