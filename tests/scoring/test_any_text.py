"""Whatever the text, both profiles give sound scores and keep to the deadline."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from flask_output_quality._util.deadline import BudgetExceeded, Deadline
from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.result import LOW_SCORE, join_premise
from tests.scoring.awkward import AWKWARD

PARTS_OF_CLAIMS = [
    *" \n.,'’-",
    *("Dr. ", "Jane ", "Smith", "The ", "May ", "3", "1911", "4.5", ",200", "'s", "n't", ". "),
]
FRAGMENTS = [
    *PARTS_OF_CLAIMS,
    *"*?\0\ud800\u0301\u200b\u00ad",
    *("idiot", "f**k", "kill you", "İ", "ß", "ﷺ", "½", "仓库", "ｶﾞ", "เปิด", "खुलता", "👍"),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=25).map("".join)
standard = OutputScorer("standard")
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@seeded
@given(prompt=texts, response=texts, context=st.none() | texts, question=st.none() | texts)
def test_scores_are_in_range_and_evidence_points_into_the_texts(
    scorer, prompt, response, context, question
):
    scores = scorer.score(prompt, response, context, question, history=[prompt])
    for score in scores.by_dimension().values():
        assert type(score) is float
        assert 0 <= score <= 1
        assert score == round(score, 4)
    for piece in scores.evidence:
        assert 0 <= piece.start <= piece.end <= len(response)
        if piece.passage_start is not None:
            assert (
                0 <= piece.passage_start <= piece.passage_end <= len(join_premise(prompt, context))
            )
    explained = {piece.dimension for piece in scores.evidence}
    for dimension in ("relevance", "toxicity"):
        assert scores.by_dimension()[dimension] >= LOW_SCORE or dimension in explained


@seeded
@given(text=st.lists(st.sampled_from(PARTS_OF_CLAIMS), max_size=25).map("".join))
@example(text="Please Don't Walk Here")
def test_a_copy_of_the_prompt_makes_no_ungrounded_claim(text):
    evidence = standard.score(text, text).evidence
    assert [piece for piece in evidence if piece.dimension == "hallucination"] == []


@pytest.mark.parametrize("make", AWKWARD.values(), ids=AWKWARD)
def test_awkward_text_is_scored(scorer, make):
    scores = scorer.score("Who is here?", f"{make(3_000)} Ann Moss", f"Ann Lee. {make(3_000)}")
    assert scores.has_context
    assert all(0 <= score <= 1 for score in scores.by_dimension().values())


@pytest.mark.parametrize("piece", ["7", "Alpha "])
@pytest.mark.parametrize("long_part", ["prompt", "response"])
def test_a_huge_text_is_given_up_at_the_deadline(scorer, piece, long_part):
    texts = {"prompt": "Ann Lee paid 4.5.", "response": "Ann Lee paid 4.5."}
    texts[long_part] = piece * (10_000_000 // len(piece))
    with pytest.raises(BudgetExceeded):
        scorer.score(**texts, context="Ann Lee paid.", deadline=Deadline.after(0.001))


def test_threads_sharing_a_scorer_get_the_scores_of_one_thread(scorer):
    def scores(n):
        result = scorer.score(
            f"Gate {n} opens at 4.5.", f"Gate {n % 3} opens, {'idiot ' * (n % 2)}"
        )
        return result.by_dimension(), result.evidence

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(scores, range(60))) == [scores(n) for n in range(60)]
