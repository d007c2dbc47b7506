"""Checks a value against a caller's JSON Schema, in bounded time and without fetching anything.

A schema comes from whoever calls the gateway, and nothing can interrupt `jsonschema-rs`. So each
reference, pattern and division passes through a keyword of ours that looks at the clock, and
sizes bound the work in between. Where the check cannot finish, the answer is "cannot tell".
"""

import json
import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import jsonschema_rs as rs

from flask_output_quality._util.deadline import Deadline
from flask_output_quality.formats.exchange import TooLarge
from flask_output_quality.formats.json_text import checked_text

#: The processor time that all of one reply's schemas may take together.
MOST_SECONDS = 0.05
#: The longest schema, and the longest value, as JSON.
MOST_CHARACTERS = 256 * 1024

# The parts of the schema times those of the value.
_MOST_PAIRS = 2_000_000
# A pattern's size times its text's.
_MOST_WORK = 10_000_000
# The library is slow on numbers that no machine word holds, and the slower the longer they are.
_HUGE_NUMBER = re.compile(r"(?:^|[ \[])-?(\d{19,}|[\d.]{1,20}e[+-]\d\d+)")
# The library recurses on the thread's own stack, and an overflow would end the process.
_MOST_DEPTH = 40
_MOST_REFERENCES = 200
_MOST_NESTING = 20_000
_LONGEST_PATTERN = 2048
_MOST_STATES = 10_000
_REGEX = rs.RegexOptions(size_limit=256 * 1024)
_BACKTRACKING_REGEX = rs.FancyRegexOptions(backtrack_limit=10_000, size_limit=256 * 1024)
_LOOKS_AROUND = re.compile(r"\(\?<?[=!]|\\[1-9k]")
_REPEATS = re.compile(r"\{(?:\d*,)?(\d{1,6}),?\}")
# The library follows these outside the steps that we can time.
_UNTIMED = frozenset(["unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef"])
_CLOCK = "x-output-quality-clock"
_DRAFTS: dict[str, Any] = {
    "2020-12": rs.Draft202012Validator,
    "2019-09": rs.Draft201909Validator,
    "draft-07": rs.Draft7Validator,
    "draft-06": rs.Draft6Validator,
    "draft-04": rs.Draft4Validator,
}


class _CannotTell(Exception):
    pass


class SchemaJudge:
    """Its values share one allowance of time."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._stop_at = time.thread_time() + min(MOST_SECONDS, deadline.remaining())

    def fits(self, value: object, schema: object) -> bool | None:
        """None if the schema is invalid, refers to another document, or takes too long."""
        with suppress(_CannotTell, TooLarge, ValueError, RecursionError, rs.ReferencingError):
            return _Validation(value, schema, self._stop_at).run()
        self._deadline.check()
        return None


class _Validation:
    def __init__(self, value: object, schema: object, stop_at: float) -> None:
        self._value = value
        self._value_text, self._schema_text = (
            json.dumps(value, ensure_ascii=False),
            json.dumps(schema),
        )
        named = str(schema.get("$schema")) if isinstance(schema, dict) else ""
        self._draft = next((draft for draft in _DRAFTS if draft in named), None)
        self._stop_at = stop_at
        self._patterns: dict[str, Any] = {}
        self._references = 0
        self._gave_up = False

    def run(self) -> bool:
        self._check_the_time()
        self._check_the_sizes()
        prepared = json.loads(self._schema_text, object_hook=self._prepared)
        nesting = self._schema_text.count("{") * min(_MOST_DEPTH, _containers(self._value_text) + 1)
        if self._references > _MOST_REFERENCES or (self._references and nesting > _MOST_NESTING):
            raise _CannotTell
        keywords = {
            _CLOCK: self._keyword(self._in_time),
            "pattern": self._keyword(self._matches),
            "multipleOf": self._keyword(self._is_multiple),
        }
        # A schema that names no draft is read in the newest one in which it is valid.
        for draft in [self._draft] if self._draft else ["2020-12", "draft-07", "draft-04"]:
            try:
                validator = _DRAFTS[draft](
                    prepared,
                    validate_formats=False,
                    offline=True,
                    pattern_options=_REGEX,
                    keywords=keywords,
                )
            except rs.ValidationError:
                self._check_the_time()
                continue
            is_valid: bool = validator.is_valid(self._value)
            if not self._gave_up:
                return is_valid
            break
        raise _CannotTell

    def _check_the_sizes(self) -> None:
        texts = (self._schema_text, self._value_text)
        if max(map(len, texts)) > MOST_CHARACTERS:
            raise _CannotTell
        parts = [_containers(text) + text.count(",") for text in texts]
        digits = max((len(n) for text in texts for n in _HUGE_NUMBER.findall(text)), default=0)
        if math.prod(parts) * (100 + digits if digits else 1) > _MOST_PAIRS:
            raise _CannotTell
        for text in texts:
            checked_text(text.encode(), _MOST_DEPTH)

    def _prepared(self, node: dict[str, Any]) -> dict[str, Any]:
        if not _UNTIMED.isdisjoint(node):
            raise _CannotTell
        if isinstance(node.get("$schema"), str):  # the draft has been chosen
            del node["$schema"]
        if isinstance(by_pattern := node.get("patternProperties"), dict):
            for pattern in by_pattern:  # these run inside the library
                self._compiled(pattern, len(self._value_text) * len(by_pattern))
        if isinstance(node.get("$ref"), str):
            node = self._with_timed_reference(node)
        if node.get("nullable") is True and isinstance(node.get("type"), str):  # OpenAPI
            node["type"] = [node["type"], "null"]
            if isinstance(node.get("enum"), list):
                node["enum"].append(None)
        return node

    def _with_timed_reference(self, node: dict[str, Any]) -> dict[str, Any]:
        reference = node.pop("$ref")
        if self._draft and self._draft.startswith("draft"):  # these ignore what is beside it
            node = {key: node[key] for key in ("definitions", "$defs") if key in node}
        if not reference.startswith("#") or not isinstance(node.get("allOf", []), list):
            raise _CannotTell
        self._references += 1
        return node | {"allOf": [*node.get("allOf", ()), {_CLOCK: True}, {"$ref": reference}]}

    def _keyword(self, holds: Callable[[Any, Any], bool]) -> type:
        """The library takes any exception of a keyword for a value that does not fit."""
        validation = self

        class Keyword:
            def __init__(self, parent: object, setting: object, path: object) -> None:
                self._setting = setting

            def validate(self, value: object) -> None:
                try:
                    if holds(self._setting, value):
                        return
                except Exception:
                    validation._gave_up = True
                raise ValueError

        return Keyword

    def _in_time(self, setting: object, value: object) -> bool:
        self._check_the_time()
        return True

    def _is_multiple(self, step: float, value: object) -> bool:
        self._check_the_time()
        return type(value) not in (int, float) or Fraction(str(value)) % Fraction(str(step)) == 0

    def _matches(self, pattern: str, value: object) -> bool:
        if not isinstance(value, str):
            return True
        error = next(self._compiled(pattern, len(value)).iter_errors(value), None)
        if error and not isinstance(error.kind, rs.ValidationErrorKind.Pattern):
            raise _CannotTell
        return error is None

    def _compiled(self, pattern: str, text_length: int) -> Any:
        """Only a pattern that looks around or back runs on an engine that backtracks."""
        self._check_the_time()
        if len(pattern) > _LONGEST_PATTERN:
            raise _CannotTell
        backtracks = _LOOKS_AROUND.search(pattern) is not None
        repeats = math.prod(max(1, int(count)) for count in _REPEATS.findall(pattern))
        states = min(_MOST_STATES, len(pattern) * repeats)
        if max(states * text_length, backtracks * len(pattern) * text_length**2) > _MOST_WORK:
            raise _CannotTell
        if pattern not in self._patterns:
            options = _BACKTRACKING_REGEX if backtracks else _REGEX
            self._patterns[pattern] = rs.validator_for(
                {"pattern": pattern}, pattern_options=options
            )
        return self._patterns[pattern]

    def _check_the_time(self) -> None:
        if self._gave_up or time.thread_time() > self._stop_at:
            raise _CannotTell


def _containers(text: str) -> int:
    return text.count("{") + text.count("[")
