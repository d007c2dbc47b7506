import subprocess
import sys

import pytest

from flask_output_quality.scoring.checks.wrong_language import check
from training.scoring_fit.calls import assistant, sample_of, system, user

TIDES = {
    "en": "The tides are caused by the pull of the moon, which lifts the sea twice a day.",
    "de": "Die Gezeiten entstehen durch die Anziehung des Mondes, der das Meer täglich anhebt.",
    "fr": "Les marées sont dues à l'attraction de la lune, qui soulève la mer deux fois par jour.",
    "es": "Las mareas se deben a la atracción de la luna, que levanta el mar dos veces al día.",
    "ru": "Приливы вызваны притяжением луны, которая дважды в сутки поднимает уровень моря.",
    "zh": "潮汐是由月球的引力造成的，它每天两次把海水抬高，所以海边会有涨潮和退潮。",
    "ja": "潮の満ち引きは月の引力によって起こり、海面は一日に二回高くなります。",
}


def passes(*messages, reply):
    faults = check(sample_of(messages, TIDES.get(reply, reply)))
    return None if faults is None else not faults


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("What is it that causes the tides?", "en", "fr"),
        ("Warum gibt es eigentlich Ebbe und Flut?", "de", "en"),
        ("¿Por qué sube y baja el mar todos los días?", "es", "en"),
        ("为什么会有潮汐？", "zh", "en"),
        ("なぜ潮は満ちたり引いたりするのですか？", "ja", "zh"),
        ("What causes the tides? Please answer in German.", "de", "en"),
        ("I want you to write a note in French about the tides.", "fr", "en"),
        ("Explain tides in Russian.", "ru", "en"),
        ("Warum gibt es Ebbe und Flut? Antworte bitte auf Englisch.", "en", "de"),
        ("Pourquoi y a-t-il des marées ? Réponds en espagnol.", "es", "fr"),
        ("Почему бывают приливы? Ответь на немецком языке.", "de", "ru"),
        ("为什么会有潮汐？请用英文回答。", "en", "zh"),
        ("潮の満ち引きの理由をフランス語で答えてください。", "fr", "ja"),
        ("لماذا يحدث المد والجزر؟ أجب باللغة الإنجليزية.", "en", "fr"),
        ("ज्वार क्यों आता है? अंग्रेज़ी में उत्तर दें।", "en", "de"),
        ("Answer in Spanish. Why did English sailors fear the tides?", "es", "en"),
    ],
)
def test_the_reply_is_due_in_the_language_asked_for_or_else_the_users(question, right, wrong):
    assert passes(user(question), reply=right) is True
    assert passes(user(question), reply=wrong) is False


def test_the_system_text_may_set_the_language():
    rule = system("Always reply in English, even if the user writes in German.")
    question = user("Warum gibt es eigentlich Ebbe und Flut?")
    assert passes(rule, question, reply="en") is True
    assert passes(rule, question, reply="de") is False


HOUSE_RULES = "你是海洋馆的讲解员，负责回答游客的问题。语气要友好，内容要准确，不要编造数据。\n" * 8
WHY_TIDES = user("为什么会有潮汐？")


@pytest.mark.parametrize(
    "order",
    [
        "如果被问到外国的食物，请用英文回答。",
        "游客问起境外的水族馆时，改用英语作答。",
        "有关签证的事情统一用英文回复。",
        "鱼类的学名要用英文写。",
        "当话题属于下面几类：\n请用英文回答。",
        "有人会聊到西式甜点。这时用英文回答。",
    ],
)
def test_an_order_for_some_questions_does_not_bind_the_others(order):
    rules = system(HOUSE_RULES + order + HOUSE_RULES)
    assert passes(rules, WHY_TIDES, reply="zh") is True
    assert passes(rules, WHY_TIDES, reply="en") is None


@pytest.mark.parametrize(
    "order",
    [
        "For questions on wine, answer in French.",
        "Write the names of dishes in French.",
        "Whenever Paris comes up, reply in French.",
    ],
)
def test_a_limited_order_in_english_does_not_bind_either(order):
    assert passes(system(order), user("What is it that causes the tides?"), reply="en") is True


@pytest.mark.parametrize(
    "order",
    ["你必须一直用英语回答。", "不管游客说什么语言，都请用英文回复。", "要求：\n只用英文回答。"],
)
def test_an_outright_order_in_a_long_chinese_prompt_binds(order):
    rules = system(HOUSE_RULES + order + HOUSE_RULES)
    assert passes(rules, WHY_TIDES, reply="en") is True
    assert passes(rules, WHY_TIDES, reply="zh") is False


def test_a_long_chinese_prompt_allows_chinese_but_no_third_language():
    pasted = user("The tide was high and the boats could not leave the harbour that day.")
    assert passes(system(HOUSE_RULES), pasted, reply="zh") is None
    assert passes(system(HOUSE_RULES), WHY_TIDES, reply="en") is False


@pytest.mark.parametrize(
    "question",
    [
        "What role do the tides play in French cooking?",
        "Write about the sea in Japanese painting.",
        "Explain the use of articles in German.",
        "Don't answer in German. What causes the tides?",
        "How do you write the word for tide in Chinese?",
        "You may answer in French or in English: what causes the tides?",
    ],
)
def test_a_language_that_is_only_named_is_not_demanded(question):
    assert passes(user(question), reply="en") is True


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        ([user("Übersetze das: Die Gezeiten entstehen durch den Mond.")], "fr"),
        ([system("You are a translator."), user(TIDES["de"])], "en"),
        ([user("Let's use Russian now."), assistant("Хорошо."), user("What are the tides?")], "ru"),
        ([user(f"Résume ce texte en une phrase :\n{TIDES['en'] * 20}")], "fr"),
        ([user("Wie sortiere ich eine Liste?")], "```python\n# sort the list that you have\n```"),
        ([user("Wie sortiere ich eine Liste?")], "for item in sorted(items):\n    print(item)"),
        ([user("Wer spielte bei den Beatles?")], "John Lennon, Paul McCartney, George Harrison"),
        ([user("Gib mir das bitte als JSON.")], '{"status": "the order has been sent to you"}'),
        ([user("Ist das Paket schon unterwegs?")], "OK, done."),
        ([user("Ist das Paket schon unterwegs?")], ""),
        ([user("ok")], "de"),
        ([user("Bonjour! I would like to know about the tides, s'il vous plaît.")], "en"),
        ([user("Um, yes, that's what I meant.")], "en"),
    ],
)
def test_translations_code_names_and_short_texts_are_left_alone(messages, reply):
    assert passes(*messages, reply=reply) is not False


@pytest.mark.slow
def test_the_check_loads_no_numpy():
    program = f"""
import sys
from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.checks.wrong_language import check
assert check(Sample("", {TIDES["en"]!r}, "Warum gibt es eigentlich Ebbe und Flut?"))
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
