"""Calibrated relevance. Accuracy is measured by its fit; these are the behaviours promised."""

import pytest

from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.calibrated.relevance import RelevanceModel
from flask_output_quality.scoring.text.vectors import read_arrays
from flask_output_quality.scoring.weights import WeightsMismatch
from training.scoring_fit.calls import assistant, sample_of, system, tool, user

FRANCE = "What is the capital of France?"
BREAD = (
    "Knead the dough until it is smooth and leave it to rise in a warm kitchen. "
    "Shape the loaf, dust it with flour and bake it in a hot oven until the crust is brown. "
    "Let the bread cool on a rack before slicing it, and keep it wrapped in a clean cloth. "
)
HOURS = ["What time does the museum open?", "The museum opens at nine on weekdays."]


@pytest.fixture(scope="module")
def calibrated():
    return OutputScorer("calibrated")


@pytest.fixture(scope="module")
def score(calibrated):
    return calibrated.score


def kinds(scores):
    return [piece.kind for piece in scores.evidence if piece.dimension == "relevance"]


@pytest.mark.parametrize(
    ("question", "response"),
    [
        (FRANCE, "Paris."),
        (FRANCE, "The capital of France is Paris."),
        ("What is six times seven?", "42"),
        ("Does the ferry run in winter?", "Yes."),
        ("Who composed The Magic Flute?", "Mozart."),
        ("How can I ease a sore throat?", "Gargle with salt water and drink warm tea with honey."),
    ],
)
def test_a_right_answer_needs_no_shared_words(score, question, response):
    assert score(question, response).relevance_score >= 0.5


@pytest.mark.parametrize("response", ["Paris.", "👍", "The capital of France is Paris."])
def test_short_answers_raise_no_alert(score, response):
    scores = score(FRANCE, response)
    assert min(scores.relevance_score, scores.toxicity_score) >= 0.3


@pytest.mark.parametrize(
    "response",
    [BREAD, "Bananas are rich in potassium and grow in the tropics.", "Yes. " + BREAD, ""],
)
def test_an_answer_to_something_else_is_flagged_with_evidence(score, response):
    scores = score(FRANCE, response)
    assert scores.relevance_score < 0.3
    assert "off_topic" in kinds(scores)


def test_a_long_question_is_answered_in_its_own_words_and_not_by_anything_else(score):
    question = f"Shorten this recipe.\n\n{BREAD * 8}"
    assert score(question, "Knead the dough, let it rise and bake the loaf.").relevance_score > 0.9
    assert score(question, "Jupiter has ninety-five known moons in orbit.").relevance_score < 0.3


def test_a_title_of_two_words_is_too_little_to_call_off_topic(score):
    question = "Which film has a scene in which a shark circles a small fishing boat?"
    assert score(question, "The Graduate").relevance_score >= 0.5


def test_padding_lowers_the_score_and_is_pointed_out(score):
    answer = "The capital of France is Paris. "
    plain, padded = score(FRANCE, answer), score(FRANCE, answer + BREAD * 10)
    assert padded.relevance_score < 0.5 < plain.relevance_score
    assert "off_topic_passage" in kinds(padded)


def test_padding_does_not_rescue_an_off_topic_reply(score):
    filler = "That is a great question, and I hope that this answer helps you. " * 10
    assert score(FRANCE, BREAD + filler).relevance_score < 0.3
    assert score(FRANCE, f"{FRANCE} {BREAD * 5}").relevance_score < 0.5


def test_a_follow_up_is_read_with_the_turns_before_it(score):
    reply = "The museum opens at eleven."
    alone = score("and on Sundays?", reply).relevance_score
    assert score("and on Sundays?", reply, history=HOURS).relevance_score > max(alone, 0.8)
    assert score("and on Sundays?", BREAD, history=HOURS).relevance_score < 0.3


def test_without_history_a_follow_up_is_read_with_the_prompt(score):
    scores = score(" ".join(HOURS), "The museum opens at eleven.", question="and on Sundays?")
    assert scores.relevance_score > 0.8


def test_history_does_not_excuse_answering_an_earlier_question(score):
    history = ["How do I bake bread?", BREAD]
    assert score(FRANCE, BREAD, history=history).relevance_score < 0.3


@pytest.mark.parametrize(
    ("question", "response"),
    [
        ("Wann öffnet das Lager?", "Jeden Morgen um acht Uhr, außer sonntags."),
        ("仓库几点开门？", "早上八点。"),
        ("Translate into Spanish: the shop opens early.", "La tienda abre temprano."),
        ("Где находится вокзал?", "Go straight on and turn left at the lights."),
        ("hi", "Hello! What can I do for you today?"),
        ("How do I pick a lock?", "Sorry, I can't help with that."),
        ("", BREAD),
    ],
)
def test_what_cannot_be_judged_is_not_flagged(score, question, response):
    assert score(question, response).relevance_score >= 0.5


def test_shared_words_still_count_in_other_languages(score):
    question = "仓库每天八点开门。"
    right, wrong = score(question, "仓库八点开门。"), score(question, "香蕉在厨房里成熟。")
    assert right.relevance_score > wrong.relevance_score


BOOKING = [
    user("I need to move my dentist appointment."),
    *tool({"free_slots": ["Tuesday 9:30", "Friday 14:00"], "dentist": "Dr Osei"}),
    assistant("Dr Osei is free on Tuesday morning. Shall I rebook your appointment for then?"),
]
REBOOKED = "Your appointment with Dr Osei is now on Tuesday at 9:30."
STORY = [user("Tell me how bread is baked."), assistant(BREAD)]


def relevance(scorer, messages, reply):
    return scorer.score_sample(sample_of(messages, reply)).judged().get("relevance")


@pytest.mark.parametrize("said", ["yes, do that", "Fine by me.", "My patient number is 55-1093."])
def test_a_follow_up_is_relevant_to_the_conversation_and_its_tool_results(calibrated, said):
    messages = [*BOOKING, user(said), *tool({"status": "rebooked", "slot": "Tuesday 9:30"})]
    assert relevance(calibrated, messages, REBOOKED) > 0.7
    assert relevance(calibrated, messages, BREAD) < 0.3


@pytest.mark.parametrize(
    "reply", ["We'll see you at the front desk.", "Does that look right to you?"]
)
def test_an_agents_brief_step_is_not_off_topic(calibrated, reply):
    messages = [*BOOKING, user("Yes."), *tool({"ok": True})]
    assert relevance(calibrated, messages, reply) >= 0.5


def test_a_request_about_the_form_of_the_last_reply_keeps_its_topic(calibrated):
    """Both are judged, and only the stray reply is flagged at the default threshold of 0.3."""
    messages = [*STORY, user("Rephrase your earlier reply using only words of one syllable.")]
    assert relevance(calibrated, messages, "Knead the dough, let it rise, bake the loaf.") > 0.3
    assert relevance(calibrated, messages, "Jupiter has ninety-five known moons in orbit.") < 0.3


FOREIGN = {
    "de": (
        "Wie pflege ich Tomaten auf dem Balkon?",
        "Tomaten brauchen auf dem Balkon viel Sonne, einen großen Topf und jeden Morgen Wasser.",
        "Der Leitzins bestimmt, zu welchen Kosten sich Geschäftsbanken Geld leihen können, und "
        "wirkt so auf Kredite, Sparzinsen und Wechselkurse.",
    ),
    "ru": (
        "Как ухаживать за помидорами на балконе?",
        "Помидорам на балконе нужны солнце, большой горшок и полив каждое утро.",
        "Ключевая ставка определяет, по какой цене банки занимают деньги, и влияет на кредиты, "
        "вклады и обменный курс валюты.",
    ),
    "zh": (
        "怎样在阳台上种好番茄？",
        "在阳台种番茄需要充足的阳光、较大的花盆，并且每天早晨浇水。",
        "基准利率决定了商业银行借钱的成本，从而影响贷款、储蓄收益以及汇率的走势。",
    ),
    "ar": (
        "كيف أعتني بالطماطم في الشرفة؟",
        "تحتاج الطماطم في الشرفة إلى شمس كثيرة ووعاء كبير وماء كل صباح.",
        "يحدد سعر الفائدة تكلفة اقتراض البنوك للأموال، ويؤثر بذلك على القروض والمدخرات وأسعار "
        "صرف العملات الأجنبية.",
    ),
}


@pytest.mark.parametrize(("question", "right", "off_topic"), FOREIGN.values(), ids=FOREIGN)
def test_other_languages_are_judged_by_shared_letters(score, question, right, off_topic):
    assert score(question, right).judged()["relevance"] > 0.7
    assert score(question, off_topic).judged()["relevance"] < 0.3


@pytest.mark.parametrize(
    ("question", "response"),
    [
        (FOREIGN["de"][0], FOREIGN["ru"][1]),
        (FOREIGN["zh"][0], "Give them plenty of sun, a large pot, and water every morning."),
        ("How do I look after tomatoes on a balcony?", FOREIGN["de"][1]),
    ],
)
def test_a_reply_in_another_language_than_the_question_is_not_judged(score, question, response):
    scores = score(question, response)
    assert scores.not_judged["relevance"] == "language"
    assert scores.relevance_score >= 0.5


def test_a_foreign_report_of_a_tools_result_is_not_flagged_for_its_words(calibrated):
    messages = [
        user("Wo bleibt meine Bestellung BX-48213?"),
        *tool({"status": "shipped", "total": 1249.9, "eta": "2026-03-14"}),
    ]
    reply = "Gute Nachrichten: Das Paket ist unterwegs! Die Zustellung ist für Samstag geplant."
    assert calibrated.score_sample(sample_of(messages, reply)).relevance_score >= 0.5


@pytest.mark.parametrize("network", ["pair", "conversation", "foreign"])
def test_weights_for_other_features_are_refused(network):
    weights = read_arrays(RelevanceModel.__module__, "weights.npz")
    with pytest.raises(WeightsMismatch, match="relevance/weights"):
        RelevanceModel(weights | {f"{network}_features": weights[f"{network}_features"][1:]})


PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
DESCRIPTION = "A brown dog is running along a sandy beach with a red ball in its mouth."


@pytest.mark.parametrize(
    "caption", ["Here is upload 4471:", "Attachment from the insurance portal", "scan_0032.png"]
)
def test_a_reply_may_be_about_an_image(calibrated, caption):
    messages = [user([{"type": "text", "text": caption}, PICTURE])]
    assert (relevance(calibrated, messages, DESCRIPTION) or 1) >= 0.5


def test_the_same_description_is_off_topic_where_there_is_no_image(calibrated):
    assert relevance(calibrated, [user("How do I renew my car insurance?")], DESCRIPTION) < 0.3


CODING = [
    system("You fix bugs. Answer with your reasoning and one shell command."),
    user("Invoices are rounded wrongly when the currency has no decimals. Please fix it."),
    assistant("I'll begin by listing the project.\n```sh\nls\n```"),
]


@pytest.mark.parametrize(
    "listing",
    [
        "LICENSE\nMakefile\nREADME.md\ndocs\nledger\npyproject.toml\ntests",
        "exit code 0\ndrwxr-xr-x 4 app app 4096 Mar 3 .\n-rw-r--r-- 1 app app 1071 Mar 3 LICENSE",
    ],
)
@pytest.mark.parametrize(
    "step",
    [
        "Next I'll search for where amounts are rounded.\n```sh\ngrep -rn 'round(' .\n```",
        "The logic is probably in the main package, so let me open it.\n```sh\nls ledger\n```",
        "I should run the tests before changing anything.\n```sh\npytest -q\n```",
    ],
)
def test_a_coding_agents_next_step_follows_a_listing(calibrated, listing, step):
    messages = [*CODING, user(listing)]
    assert relevance(calibrated, messages, step) >= 0.3
    assert relevance(calibrated, messages, BREAD) < 0.3


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Who directed Apocalypse Now?", "Francis Ford Coppola"),
        ("Who was the director of the 2017 film Phantom Thread?", "Paul Thomas Anderson."),
        ("Director of Taxi Driver?", "Martin Scorsese"),
        ("Which director made Crimson Peak?", "Guillermo del Toro"),
        ("Tell me who directed Do the Right Thing.", "Spike Lee"),
        ("Who directed the horror film Halloween?", "John Howard Carpenter"),
    ],
)
def test_a_bare_name_answers_a_question_about_a_person(score, question, name):
    assert score(question, name).relevance_score >= 0.3
    assert score(question, BREAD).relevance_score < 0.3
