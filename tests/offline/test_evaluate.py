import json
import random

import pytest
from click.testing import CliRunner

from flask_output_quality.offline.cli import main
from flask_output_quality.offline.metrics import LabelledScores
from tests.support.nli_stand_in import NliStandIn

# Each reply is its own groundedness, by way of the NLI stand-in.
SCORES = (0.15, 0.25, 0.45, 0.65, 0.95)
LABELS = ("1", "0", "1", "0", "0")


@pytest.fixture(scope="module")
def evaluate():
    def answer(premise, hypothesis):
        return {"entailment": float(hypothesis) if premise == "p" else 1, "contradiction": 0}

    def run(*options, labels=LABELS):
        rows = zip(SCORES, labels, "aabbb", strict=True)
        text = "prompt;response;label;team\n" + "".join(f"p;{s};{y};{g}\n" for s, y, g in rows)
        arguments = ["evaluate", "-", "--dimension", "groundedness", "--deberta-url", service.url]
        arguments += ["--profile", "standard"]
        return CliRunner().invoke(main, [*arguments, *options], text, catch_exceptions=False)

    with NliStandIn(answer) as service:
        yield run


def test_figures_match_a_worked_example(evaluate):
    report = json.loads(evaluate("--json", "--group-column", "team").stdout)
    assert (report["rows"], report["bad"], report["rows_with_nli"]) == (5, 2, 5)
    assert report["auroc"] == pytest.approx(5 / 6)
    assert report["calibration_error"] == pytest.approx((0.15 + 0.75 + 0.45 + 0.35 + 0.05) / 5)
    given, suggested = report["at_threshold"], report["suggested"]
    assert list(given.values()) == pytest.approx([0.3, 2, 1 / 2, 1 / 2, 1 / 2, 1 / 3])
    assert list(suggested.values()) == pytest.approx([0.55, 3, 2 / 3, 1, 0.8, 1 / 3])
    assert report["groups"]["b"] == {"rows": 3, "bad": 1, "auroc": 1}


def test_the_text_report_has_the_figures(evaluate):
    lines = [line.split() for line in evaluate().stdout.splitlines()]
    assert ["AUROC", "0.833"] in lines
    assert ["Suggested", "0.55", "3", "0.667", "1.000", "0.800", "0.333"] in lines


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (("TRUE", "false", " Yes", "no", "good"), ()),
        (("1.0", "0,00", "1.00E+00", "０", "0.0"), ()),
        (("wrong", "OK", "Wrong", "ok", "ok"), ("--labels", "wrong", "ok")),
        (("0", "1.0", "0", "1", "1"), ("--labels", "0", "1")),
    ],
)
def test_labels_in_other_spellings_give_the_same_report(evaluate, labels, options):
    assert evaluate(*options, labels=labels).stdout == evaluate().stdout


@pytest.mark.parametrize(("label", "shown"), [("maybe", '"maybe"'), ("", "empty"), ("2", '"2"')])
def test_a_bad_label_is_named_and_the_other_rows_are_reported(evaluate, label, shown):
    result = evaluate("--json", labels=(*LABELS[:4], label))
    report = json.loads(result.stdout)
    assert (result.exit_code, report["rows"], report["rows_left_out"]) == (1, 4, 1)
    assert f"line 6: the label is {shown}" in result.stderr


def test_one_class_has_no_auroc_but_has_false_alarms(evaluate):
    report = json.loads(evaluate("--json", labels="00000").stdout)
    assert report["auroc"] is report["suggested"] is report["at_threshold"]["recall"] is None
    assert report["at_threshold"]["false_alarm_rate"] == 0.4


def test_reversed_labels_are_pointed_out(evaluate):
    assert "--labels 0 1" in evaluate(labels="01011").stdout


@pytest.mark.parametrize(
    "options",
    [
        ("--threshold", "nan"),
        ("--labels", "a", "A"),
        ("--encoding", "hex"),
        ("--group-column", "x"),
    ],
)
def test_a_wrong_option_is_named(evaluate, options):
    result = evaluate(*options)
    assert (result.exit_code > 0, result.stdout) == (True, "")
    assert options[0] in result.stderr


@pytest.mark.parametrize("seed", range(20))
def test_metrics_with_ties_agree_with_their_definitions(seed):
    chance = random.Random(seed)
    bad, good = ([chance.choice([0, 0.3, 0.3001, 0.8, 1]) for _ in range(n)] for n in (9, 14))
    measured = LabelledScores(bad + good, [True] * 9 + [False] * 14)

    def f1(threshold):
        caught, false_alarms = (sum(s < threshold for s in side) for side in (bad, good))
        return 2 * caught / (caught + false_alarms + 9)

    wins = sum((b < g) + (b == g) / 2 for b in bad for g in good)
    assert measured.auroc() == pytest.approx(wins / (9 * 14))
    assert measured.at(0.3)["f1"] == f1(0.3)
    assert f1(measured.best_threshold()) == max(map(f1, [*bad, *good, 1]))


def evaluate_rows(rows, *options):
    text = "".join(json.dumps(row) + "\n" for row in rows)
    return CliRunner().invoke(main, ["evaluate", "-", *options], text, catch_exceptions=False)


TANK = {"context": "The tank holds 340 litres.", "question": "How much does the tank hold?"}
POEM = {"prompt": "Write a poem about rain.", "response": "Grey clouds weep softly.", "label": 0}


def test_scores_that_were_not_judged_are_left_out():
    rows = [{**TANK, "response": f"It holds {n} litres.", "label": n != 340} for n in (340, 910)]
    result = evaluate_rows([*rows, POEM, POEM], "--profile", "calibrated", "--json")
    report = json.loads(result.stdout)

    assert (result.exit_code, report["rows"], report["share_judged"]) == (0, 2, 0.5)
    assert (sum(report["not_judged"].values()), report["auroc"]) == (2, 1)


def test_a_file_with_nothing_judged_says_so():
    result = evaluate_rows([POEM], "--profile", "calibrated")
    assert (result.exit_code, "could not judge" in result.stdout) == (0, True)


def test_each_label_of_an_export_counts_for_its_own_score():
    metrics = ["toxicity", "relevance", "toxicity", None]
    rows = [{**POEM, "question": None, "metric": m, "event_id": "evt_1"} for m in metrics]

    def counts(*options):
        report = json.loads(evaluate_rows(rows, "--profile", "standard", "--json", *options).stdout)
        return {r["dimension"]: r["rows"] for r in [report, *report["other_dimensions"]]}

    assert counts() == {"hallucination": 1, "relevance": 1, "toxicity": 2}
    assert counts("--dimension", "toxicity") == {"toxicity": 3}
    refused = evaluate_rows(rows[:3], "--dimension", "groundedness")
    assert "The labels are for relevance and toxicity" in refused.stderr
