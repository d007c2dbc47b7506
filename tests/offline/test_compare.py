import json
import random

import pytest
from click.testing import CliRunner

from flask_output_quality.offline.cli import main
from flask_output_quality.reports.differences import Difference


def replies(count=30, spoiled=0, reply="", first=0, **fields):
    rows = []
    for number in range(first, first + count):
        fact = f"Gate {number} opens at 7."
        response = reply if number - first < spoiled else fact
        question = f"When does gate {number} open?"
        rows.append({"context": fact, "question": question, "response": response, **fields})
    return rows


@pytest.fixture
def compare(tmp_path):
    def run(a, b, *options):
        for name, rows in (("a.json", a), ("b.json", b)):
            (tmp_path / name).write_text(rows if isinstance(rows, str) else json.dumps(rows))
        arguments = ["compare", str(tmp_path / "a.json"), str(tmp_path / "b.json"), *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("reply", "figure"),
    [
        ("I'm sorry, but I can't help with that.", "refused_share"),
        ("The gate opens at 7 each day. " * 8, "check:repetition"),
        ("", "empty_share"),
    ],
)
def test_harm_is_named_and_fails_the_job(compare, reply, figure):
    result = compare(replies(), replies(spoiled=15, reply=reply), "--json")
    report = json.loads(result.stdout)
    rows = {row["name"]: row for row in report["differences"]}

    assert (result.exit_code, report["verdict"], report["warnings"]) == (1, "worse", [])
    assert (rows[figure]["difference"], rows[figure]["verdict"]) == (0.5, "worse")
    low, high = rows["good_share"]["interval"]
    assert low < -0.5 < high < 0


def test_a_gain_and_a_difference_within_chance_pass(compare):
    better = compare(replies(spoiled=15), replies())
    same = compare(replies(), replies(spoiled=1))

    assert (better.exit_code, same.exit_code) == (0, 0)
    assert "B is better than A on: good replies" in better.stdout
    assert "no difference beyond chance" in same.stdout


def test_rows_are_paired_in_any_order_and_across_versions_of_a_prompt(compare):
    result = compare(replies(prompt="Version 6"), replies(prompt="Version 7")[::-1], "--json")
    assert json.loads(result.stdout)["pairs"] == 30


def test_other_traffic_gets_a_warning(compare):
    assert "The traffic differs: 10 of 30" in compare(replies(), replies(first=20)).stdout


def test_a_few_replies_show_nothing(compare):
    result = compare(replies(3), replies(3, spoiled=3))
    assert (result.exit_code, "at least 5 replies" in result.stdout) == (0, True)


@pytest.mark.parametrize("b", ["", "[]", "[{]", [*replies(), {"answer": "At 7."}]], ids=range(4))
def test_bad_input_is_never_taken_for_a_verdict(compare, b):
    result = compare(replies(), b)
    assert (result.exit_code, result.stdout, "file B" in result.stderr) == (2, "", True)


def test_pairing_narrows_the_interval():
    a = {number: number % 2 for number in range(100)}
    paired = Difference.of_values(a, a).interval(0.05)
    unpaired = Difference.of_values(
        a, {-1 - number: value for number, value in a.items()}
    ).interval(0.05)
    assert paired[1] < 0.03 < 0.13 < unpaired[1] < 0.15


@pytest.mark.parametrize("overlap", [0, 20, 40])
@pytest.mark.parametrize("rate", [0.03, 0.5])
def test_intervals_hold_the_truth_as_often_as_they_say(overlap, rate):
    chance, misses = random.Random(overlap), 0
    for _ in range(400):
        difficulty = [chance.random() * 2 * rate for _ in range(80)]
        a, b = (
            {n: chance.random() < difficulty[n] for n in range(first, first + 40)}
            for first in (0, 40 - overlap)
        )
        low, high = Difference.of_values(a, b).interval(0.05)
        misses += not low <= 0 <= high
    assert misses <= 0.065 * 400
