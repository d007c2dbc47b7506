import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.text.document import Document, question_of, reply_of
from flask_output_quality.scoring.text.identify import language_of, language_shares
from flask_output_quality.scoring.text.words import tokens_of


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid $4.50 on Jan. 3. ", 'She said "fine." ', "Why?"],
        ["仓库每天八点开门。", "他说：“不行。”", "好吗?", "是的"],
        ["「駅は近いです。」", "歩けますか？"],
        ["المتحف يفتح في الساعة ٩، ولا يغلق. ", "هل هو مفتوح؟ ", "نعم"],
        ["संग्रहालय ९ बजे खुलता है। ", "टिकट मुफ़्त है।"],
        ["พิพิธภัณฑ์เปิดเวลาเก้าโมงเช้าทุกวัน ", "ค่าเข้า 50 บาท"],
        ["Am 3. Mai öffnet das Café z. B. früh. ", "Danach ist Ruhetag."],
        ["Der Saal im 3. Stock stammt aus dem 18. oder 19. Jahrhundert. ", "Er ist offen."],
        ["Expect a low of 19°C. ", "There is no wind. ", "I am 40. ", "J. R. Hartley is not."],
    ],
)
def test_sentences_end_where_their_script_ends_them(sentences):
    document = Document("".join(sentences))
    assert [each.text for each in document.sentences] == [each.strip() for each in sentences]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The Wi-Fi isn't working", "the wifi not worked"),
        ("Café", "CAFE"),
        ("الساعة ٩", "ساعة 9"),
        ("مَفْتُوح", "مفتوح"),
        ("१५० रुपये", "150 रुपया"),
        ("в музее", "в музей"),
        ("八点，开门", "八 点, 开 门"),
    ],
)
def test_ways_of_writing_a_thing_give_the_same_tokens(one, other):
    assert tokens_of(one) == tokens_of(other) != []


def test_a_word_with_vowel_signs_stays_whole():
    assert Document("संग्रहालय खुला है").words == ["संग्रहालय", "खुला", "है"]


def test_marks_keep_their_places_among_tokens():
    marked = tokens_of("He wrote: “1,200 apples”, right? Yes；谢、")
    assert " ".join(marked) == "he writ : 1,200 appl , right yes ; 谢 ,"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The museum opens at nine.", "en"),
        ("Thanks, Oluwaseun Adeyemi!", "en"),
        ("42", "en"),
        ("", "en"),
        ("Das Museum öffnet jeden Tag um neun Uhr.", "de"),
        ("El museo abre todos los días a las nueve.", "es"),
        ("博物館每天九點開門。", "zh"),
        ("博物館は九時に開きます。", "ja"),
        ("संग्रहालय नौ बजे खुलता है।", "hi"),
    ],
)
def test_a_document_knows_its_language(text, language):
    assert Document(text).language == language


def test_a_text_in_two_languages_has_a_share_of_each():
    german = "Der Zug nach Hamburg fährt heute leider eine halbe Stunde später ab. " * 6
    french = "Nous vous prions de bien vouloir nous excuser pour ce retard imprévu. " * 2
    assert language_shares(german + french) == pytest.approx({"de": 0.75, "fr": 0.25}, abs=0.1)


@pytest.mark.parametrize("text", ["ok", "12 + 30 = 42", "p*q = 3r, p+q = 2r^2", "\ud800"])
def test_a_text_with_hardly_a_word_shows_no_language(text):
    assert language_shares(text) == {}


def test_scorers_share_one_document_for_each_text():
    sample = Sample("premise", "A reply.", "A question?")
    assert reply_of(sample) is reply_of(sample)
    assert (reply_of(sample).words, question_of(sample).words) == (
        ["a", "reply"],
        ["a", "question"],
    )


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(st.characters(), max_size=80))
def test_any_text_can_be_read(text):
    sentences = Document(text).sentences
    assert all(text[each.start : each.end] == each.text for each in sentences)
    assert all(all(each.tokens) and each.language for each in sentences)
    assert language_of(text, guess=True) != ""
