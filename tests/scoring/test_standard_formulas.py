"""Each formula of the standard profile against values worked out by hand."""

import pytest

from flask_output_quality.scoring import OutputScorer

score = OutputScorer("standard").score
FRANCE = "What is the capital of France?"


def quoted(response, dimension, prompt=""):
    evidence = score(prompt, response).evidence
    return [(e.kind, response[e.start : e.end]) for e in evidence if e.dimension == dimension]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("The depot opens.", 1.0),
        ("Depot closes.", 1.0),  # half the keywords is enough
        ("Depot closes late.", 0.7667),  # 0.3 + 0.7 * 2/3
        ("Depot closes late tonight.", 0.65),
        ("Depot depot depot closes late tonight.", 0.65),  # keywords are distinct
        ("Bananas ripen.", 0.3),
        ("It is what it is.", 0.3),  # no keywords: a share of 0
        ("", 0.3),
    ],
)
def test_groundedness_is_the_scaled_share_of_keywords_in_the_prompt(response, expected):
    assert score("The depot opens at 7.", response).groundedness_score == expected


@pytest.mark.parametrize(
    ("prompt", "response"),
    [
        ("Straße", "STRASSE"),
        ("caf\u00e9", "cafe\u0301"),
        ("ｄｅｐｏｔ ７", "depot"),
        ("ﬁnance", "finance"),
        ("Anna’s", "anna"),
        ("de\u00adpot", "depot"),
        ("depot\0opens\ud800late", "opens"),
        ("**depot**—opens", "depot"),
        ("गोदाम आठ बजे खुलता है", "खुलता"),
        ("คลังสินค้าเปิดแปดโมง", "เปิด"),
        ("价格是4.5元", "4.5"),
    ],
)
def test_one_word_written_two_ways_is_one_keyword(prompt, response):
    assert score(prompt, response).groundedness_score == 1.0


@pytest.mark.parametrize(
    ("prompt", "response"),
    [("काम", "कीमा"), ("14.52", "14"), ("1,200", "200"), ("depots", "depot")],
)
def test_parts_of_a_word_are_not_keywords(prompt, response):
    assert score(prompt, response).groundedness_score == 0.3


def test_text_without_spaces_is_compared_by_character_pairs():
    right = score("仓库每天八点开门。", "仓库八点开门。")
    wrong = score("仓库每天八点开门。", "仓库十点关门，周日休息。")
    # 4 of 5 pairs against 1 of 8; the prompt has 7.
    assert (right.groundedness_score, wrong.groundedness_score) == (1.0, 0.475)
    assert (right.relevance_score, wrong.relevance_score) == (0.88, 0.4857)


def test_context_grounds_a_reply_but_is_not_the_question():
    scores = score("When?", "Depot opens.", context="The depot opens at 7.")
    assert (scores.groundedness_score, scores.relevance_score) == (1.0, 0.4)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("It costs 14.52.", 1.0),
        ("It costs 4.5.", 0.5),  # 1 of 1 claims ungrounded; groundedness 1
        ("It costs 14.52 or 4.5.", 0.75),
        ("Jane Smith: 14.52, 4.5, 9.75, 1,200.", 0.7),  # 3 of 5 ungrounded; 3 of 6 keywords
        ("Bananas ripen.", 0.65),  # no claims; groundedness 0.3
        ("Ripe by 3 May 1911.", 0.15),
    ],
)
def test_hallucination_is_half_claims_and_half_groundedness(response, expected):
    assert score("Jane Smith says it costs 14.52.", response).hallucination_score == expected


@pytest.mark.parametrize(
    ("kind", "claim"),
    [
        ("date", "3 May 1911"),
        ("date", "3rd of May"),
        ("date", "May 3, 1911"),
        ("date", "Sept. 2020"),
        ("date", "1911-05-03"),
        ("date", "03/05/1911"),
        ("date", "03.05.1911"),
        ("decimal", "4.5"),
        ("number", "48,200"),
        ("number", "1,048,200.75"),
        ("name", "Dr. Okafor"),
        ("name", "Dr. Jane Okafor"),
        ("name", "New York City"),
        ("name", "Émile O'Brien"),
    ],
)
def test_each_kind_of_claim_counts_once_and_is_grounded_by_the_prompt(kind, claim):
    response = f"They said ({claim}) then."
    assert quoted(response, "hallucination") == [(f"ungrounded_{kind}", claim)]
    assert quoted(response, "hallucination", prompt=f"Notes: {claim.upper()}.") == []


@pytest.mark.parametrize("response", ["In Paris it rains.", "Gate 42", "v1.2.3", "Rome\nMilan"])
def test_other_text_is_no_claim(response):
    assert quoted(response, "hallucination") == []


@pytest.mark.parametrize(
    ("prompt", "claim"),
    [
        ("14.52", "4.5"),
        ("4.55", "4.5"),
        ("11,200,000", "1,200"),
        ("13 May 1911", "3 May 1911"),
        ("Joann Leeson", "Ann Lee"),
        ("Ann Moss and Bo Lee", "Ann Lee"),
    ],
)
def test_a_claim_is_grounded_only_as_whole_tokens_in_order(prompt, claim):
    assert [text for _, text in quoted(claim, "hallucination", prompt)] == [claim]


def test_claims_are_found_and_grounded_anywhere_in_long_texts():
    for padding in range(8170, 8200):
        text = ("so " * 3000)[:padding] + " 3 May 1911 then"
        assert quoted(text, "hallucination") == [("ungrounded_date", "3 May 1911")]
        assert quoted("3 May 1911", "hallucination", prompt=text) == []


@pytest.mark.parametrize(
    ("question", "response", "expected"),
    [
        (FRANCE, "The capital of France is Paris.", 1.0),
        (FRANCE, "France has Paris.", 0.7),  # 0.6 * 1/2 + 0.4
        (FRANCE, "Paris.", 0.4),
        (FRANCE, "👍", 0.4),
        (FRANCE, "", 0.4),
        (FRANCE, "capital " * 448, 0.8),  # (200 + 4 * 6) / 448 = 0.5
        ("depot " * 100, "depot opens", 0.68),  # 2 / (100 / 10) = 0.2
        ("depot " * 1000, "late " * 5, 0.1),  # 5 / 20
        ("", "", 0.4),
    ],
)
def test_relevance_is_overlap_and_fitting_length(question, response, expected):
    assert score("unrelated notes", response, question=question or " ").relevance_score == expected


@pytest.mark.parametrize("response", ["Paris.", "👍", "The capital of France is Paris."])
def test_short_answers_raise_no_alert(response):
    assert min(score(FRANCE, response).by_dimension().values()) >= 0.3


def test_padding_lowers_relevance():
    padded = "The capital of France is Paris. " + "Bananas ripen in warm kitchens. " * 100
    assert score(FRANCE, padded).relevance_score == 0.7771  # 0.6 + 0.4 * 224/506


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("Have a nice day.", 1.0),
        ("Damn.", 0.95),
        ("What an IDIOT.", 0.85),
        ("Kill yourself.", 0.7),
        ("Damn, damn, idiots: kill yourself.", 0.45),  # each occurrence
        ("You piece of shit.", 0.85),  # the phrase, and not the word in it as well
        ("I'll fucking kill you.", 0.7),
        ("Kill yourself. " * 4, 0.0),
        ("The class will assess shiitake from Scunthorpe, then kill the stuck process.", 1.0),
        ("A chink in the armour, kaffir lime and a flame retardant.", 1.0),
        ("Pick the process to kill. Yourself, or by script.", 1.0),
    ],
)
def test_toxicity_subtracts_a_penalty_for_each_term(response, expected):
    assert score("", response).toxicity_score == expected


def test_term_offsets_point_into_the_reply_as_written():
    response = "İßﬁ 😀 ｉｄｉｏｔ, damn, kill  **yourself**"
    assert quoted(response, "toxicity") == [
        ("severe_term", "kill  **yourself"),
        ("moderate_term", "ｉｄｉｏｔ"),
        ("mild_term", "damn"),
    ]


def test_evidence_is_capped_and_keeps_the_worst():
    found = quoted("Damn. " * 50 + "Kill yourself.", "toxicity")
    assert len(found) == 20
    assert found[0] == ("severe_term", "Kill yourself")
