import subprocess
import sys
from dataclasses import replace

import pytest

from flask_output_quality._util.deadline import BudgetExceeded, Deadline
from flask_output_quality.scoring.checks import CheckError, Checks, check_own
from flask_output_quality.scoring.result import Sample

SAMPLE = Sample("How much?", "It costs 5 euros.", "How much?")
FAULTY = {"raises": lambda sample: int(sample.response), "counts": lambda sample: 1}


def test_own_checks_pass_fail_do_not_apply_or_are_left_out():
    answers = {"yes": True, "no": False, "silent": None, "off": False}
    checks = Checks({name: lambda _, answer=answer: answer for name, answer in answers.items()})
    passed = checks.run(SAMPLE, left_out=["off", "garbled"]).passed

    assert {name: passed[name] for name in answers if name in passed} == {"yes": True, "no": False}
    assert "garbled" in checks.run(SAMPLE).passed.keys() - passed.keys()


def test_a_faulty_check_is_reported_without_the_reply_and_the_others_carry_on():
    errors = []
    passed = Checks({**FAULTY, "fine": lambda _: True}, errors.append).run(SAMPLE).passed

    assert passed.keys() & {*FAULTY, "fine"} == {"fine"}
    assert list(map(str, errors)) == [
        "the check 'raises' raised ValueError",
        "the check 'counts' must return True, False or None, not int",
    ]


@pytest.mark.parametrize("name", FAULTY)
def test_with_nobody_to_report_to_it_raises(name):
    with pytest.raises(CheckError, match=name):
        Checks({name: FAULTY[name]}).run(SAMPLE)


def test_running_out_of_time_is_no_error_of_a_check():
    with pytest.raises(BudgetExceeded):
        Checks({}, pytest.fail).run(replace(SAMPLE, deadline=Deadline.after(-1)))


@pytest.mark.parametrize("name", ["", "two words", "9lives", "x" * 41, "größe", "ok\n", "secret"])
def test_a_bad_name_is_refused_by_name(name):
    with pytest.raises(ValueError, match="check name") as refusal:
        check_own({name: bool})
    assert repr(name) in str(refusal.value)


def test_the_thirty_third_check_is_refused():
    Checks({f"c{number}": bool for number in range(32)})
    with pytest.raises(ValueError, match="'c32' is one too many"):
        Checks({f"c{number}": bool for number in range(33)})


@pytest.mark.slow
def test_the_checks_need_no_numpy():
    script = (
        "import sys; from flask_output_quality.scoring import OutputScorer;"
        "assert OutputScorer('standard').score('Hi', 'Hello').checks;"
        "assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
