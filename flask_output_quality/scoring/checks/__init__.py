"""Exact checks: each passes, fails, or does not apply."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple, TypeVar

from flask_output_quality._util.deadline import BudgetExceeded
from flask_output_quality.scoring.result import MAX_EVIDENCE, Evidence, Sample

from .names import BUILT_IN_CHECKS

#: True is a pass, False a failure, and None "does not apply".
Check = Callable[[Sample], bool | None]
_Result = TypeVar("_Result")

#: Reports and metrics keep a count for each name.
MOST_OWN_CHECKS = 32
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")


class CheckError(Exception):
    """A check raised, or gave something other than True, False or None."""


class CheckResults(NamedTuple):
    #: Of the checks that applied.
    passed: dict[str, bool]
    evidence: tuple[Evidence, ...] = ()


class Checks:
    """The built-in checks and a user's own.

    A check that goes wrong is reported to `on_error` and left out. Without `on_error`, `run`
    raises `CheckError`.
    """

    def __init__(
        self, own: Mapping[str, Check], on_error: Callable[[Exception], None] | None = None
    ) -> None:
        from .built_in import BUILT_IN  # slow to import, and most `flask` commands run no check

        check_own(own)
        self._built_in = BUILT_IN
        self._own = {name: partial(_run_own, check) for name, check in own.items()}
        self._on_error = on_error

    def run(self, sample: Sample, left_out: Collection[str] = ()) -> CheckResults:
        """Raises `BudgetExceeded` if the sample's deadline passes."""
        passed = {}
        evidence: list[Evidence] = []
        for name, find_faults in self._built_in.items():
            faults = None if name in left_out else self._ask(name, find_faults, sample)
            if faults is not None:
                passed[name] = not faults
                evidence += [Evidence("check", name, *span) for span in faults[:MAX_EVIDENCE]]
        for name, check in self._own.items():
            answer = None if name in left_out else self._ask(name, check, sample)
            if answer is not None:
                passed[name] = answer
        return CheckResults(passed, tuple(evidence))

    def _ask(self, name: str, check: Callable[[Sample], _Result], sample: Sample) -> _Result | None:
        sample.deadline.check()
        try:
            return check(sample)
        except BudgetExceeded:
            raise
        except Exception as cause:
            # The cause's own message may quote the reply, so only its type is named.
            what = str(cause) if isinstance(cause, CheckError) else f"raised {type(cause).__name__}"
            error = CheckError(f"the check {name!r} {what}")
            if self._on_error is None:
                raise error from cause
            error.__cause__ = cause
            self._on_error(error)
            return None


def _run_own(check: Check, sample: Sample) -> bool | None:
    answer: object = check(sample)
    if answer is None or isinstance(answer, bool):
        return answer
    raise CheckError(f"must return True, False or None, not {type(answer).__name__}")


def check_own(own: Mapping[str, Check]) -> None:
    """Raises an error that names the cause if a user's checks cannot be registered."""
    for name, check in own.items():
        _check_one(name, check)
    if len(own) > MOST_OWN_CHECKS:
        one_too_many = list(own)[MOST_OWN_CHECKS]
        raise ValueError(
            f"the check {one_too_many!r} is one too many: you can add {MOST_OWN_CHECKS} checks"
        )


def _check_one(name: object, check: object) -> None:
    if not isinstance(name, str):
        raise TypeError(f"a check's name must be a str, not {name!r}")
    if not _NAME.fullmatch(name):
        raise ValueError(
            f"the check name {name[:80]!r} must start with a letter, and have at most 40 letters,"
            " digits and underscores"
        )
    if name in BUILT_IN_CHECKS:
        raise ValueError(f"the check name {name!r} belongs to a built-in check")
    if not callable(check):
        raise TypeError(f"the check {name!r} must be a function")
