"""Word-list changes, users' own scorers, and the errors for wrong arguments."""

import math

import numpy as np
import pytest

from flask_output_quality.scoring import Evidence, OutputScorer, Verdict


def toxicity(response, terms, profile="standard"):
    return OutputScorer(profile, toxicity_terms=terms).score("", response).toxicity_score


@pytest.mark.parametrize(
    ("terms", "response", "expected"),
    [
        ({"Frak": "severe"}, "Oh FRAK.", 0.7),
        ({"smeg head": "moderate"}, "Smeg-head!", 0.85),
        ({"damn": "severe"}, "Damn.", 0.7),
        ({"damn": None}, "Damn.", 1.0),
        ({"damn fine": "mild", "damn": "severe"}, "Damn fine coffee.", 0.95),
        ({"笨蛋": "moderate"}, "你这个笨蛋啊", 0.85),
        ({"कमीना": "moderate"}, "वह कमीना है", 0.85),
    ],
)
def test_an_operator_can_add_regrade_and_remove_terms(terms, response, expected):
    assert toxicity(response, terms) == expected


def test_changes_stay_with_their_scorer_and_show_in_its_version():
    versions = {
        OutputScorer("standard", toxicity_terms=terms).score("", "").profile_version
        for terms in (None, {"damn": None}, {"damn": "severe"})
    }
    assert len(versions) == 3
    assert toxicity("Damn.", None) == 0.95


@pytest.mark.parametrize(
    ("terms", "named"),
    [
        ({"frak": "awful"}, "'frak'.*'awful'"),
        ({"": "mild"}, "''"),
        ({"a$$": "mild"}, r"'a\$\$'"),
        ({7: "mild"}, "7"),
        (["frak"], "list"),
    ],
)
def test_a_bad_term_is_named(terms, named):
    with pytest.raises(ValueError, match=named):
        OutputScorer("standard", toxicity_terms=terms)


def test_an_own_scorer_replaces_one_dimension_and_its_evidence(scorer):
    def shouting(sample):
        return Verdict(0.123456, (Evidence("toxicity", "shouting", 0, len(sample.response)),))

    texts = "The depot opens at 7.", "DAMN, AT 7."
    built_in = scorer.score(*texts)
    scores = OutputScorer(scorer.profile, scorers={"toxicity": shouting}).score(*texts)
    assert scores.by_dimension() == built_in.by_dimension() | {"toxicity": 0.1235}
    assert [e.kind for e in scores.evidence if e.dimension == "toxicity"] == ["shouting"]
    assert scores.profile_version == f"{built_in.profile_version}+custom.toxicity"


def test_an_own_scorer_sees_the_whole_sample():
    seen = []
    scorer = OutputScorer(
        "standard", scorers={"relevance": lambda sample: seen.append(sample) or 1}
    )
    scorer.score("prompt", "reply", "notes", "question", history=["earlier"])
    [sample] = seen
    assert (sample.premise, sample.response) == ("prompt\n\nnotes", "reply")
    assert (sample.question, sample.history) == ("question", ("earlier",))


@pytest.mark.parametrize("answer", [1, np.float32(1), Verdict(np.float64(1))])
def test_any_kind_of_number_becomes_a_plain_float(answer):
    scores = OutputScorer("standard", scorers={"relevance": lambda _: answer}).score("a", "b")
    assert repr(scores.relevance_score) == "1.0"


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (math.nan, ValueError),
        (1.5, ValueError),
        (-0.1, ValueError),
        ("0.5", TypeError),
        (True, TypeError),
        (Verdict(0.5, ("some text",)), TypeError),
        (Verdict(0.5, (Evidence("relevance", "far", 0, 99),)), ValueError),
    ],
)
def test_a_bad_answer_from_an_own_scorer_is_an_error(answer, error):
    with pytest.raises(error, match="the relevance scorer"):
        OutputScorer("standard", scorers={"relevance": lambda _: answer}).score("a", "b")


def test_an_own_scorers_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        OutputScorer("standard", scorers={"relevance": lambda _: 1 / 0}).score("a", "b")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"profile": "strict"}, ValueError, "standard, calibrated, not 'strict'"),
        ({"scorers": {"tone": len}}, ValueError, "groundedness, not 'tone'"),
        ({"scorers": {"toxicity": 0.5}}, TypeError, "toxicity scorer must be a function"),
        ({"scorers": [len]}, TypeError, "scorers must map"),
    ],
)
def test_wrong_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        OutputScorer(**options)


@pytest.mark.parametrize(
    "wrong",
    [
        {"prompt": None},
        {"response": b"secret"},
        {"context": [{"text": "secret"}]},
        {"question": 7},
        {"history": "secret"},
        {"history": [{"content": "secret"}]},
    ],
)
def test_a_wrong_argument_is_named_without_its_value(wrong):
    with pytest.raises(TypeError, match=f"^{next(iter(wrong))} must be") as raised:
        OutputScorer("standard").score(**{"prompt": "a", "response": "b"} | wrong)
    assert "secret" not in str(raised.value)


def test_an_own_scorer_may_say_that_it_cannot_judge():
    scores = OutputScorer("standard", scorers={"relevance": lambda sample: None}).score(
        "Open?", "At 7."
    )
    assert scores.not_judged == {"relevance": "scorer"}
    assert "relevance" not in scores.judged()


@pytest.mark.parametrize("profile", ["standard", "calibrated"])
@pytest.mark.parametrize("kind", [list, tuple])
def test_context_may_be_a_list_of_documents(profile, kind):
    documents = ["The ferry leaves at 8.", "A ticket costs 14 euros."]
    scorer = OutputScorer(profile)
    listed = scorer.score("How much?", "It costs 41 euros.", context=kind(documents))
    joined = scorer.score("How much?", "It costs 41 euros.", context="\n\n".join(documents))
    assert (listed.by_dimension(), listed.evidence) == (joined.by_dimension(), joined.evidence)
    assert listed.has_context
    assert not scorer.score("How much?", "It costs 41 euros.", context=kind()).has_context
