"""Finds the prompt, reply and label among a record's fields."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flask_output_quality.scoring.dimensions import DIMENSIONS

from .records import column_key

_BAD_LABELS = {"1", "true", "yes", "y", "bad"}
_GOOD_LABELS = {"0", "false", "no", "n", "good"}


class BadRow(Exception):
    """This row cannot be used; the others can."""


@dataclass(frozen=True, slots=True)
class Texts:
    prompt: str
    response: str
    context: str | None
    question: str | None


class Columns:
    """`named` maps a role, such as "prompt", to the column given for it on the command line."""

    def __init__(self, named: Mapping[str, str | None]) -> None:
        self._named = {role: name for role, name in named.items() if name is not None}

    def name(self, role: str) -> str:
        return self._named.get(role, role)

    def texts(self, fields: Mapping[str, Any], allow_empty: bool = False) -> Texts:
        response = self._text(fields, "response", required=True) or ""
        if not response.strip() and not allow_empty:
            raise BadRow(f"{self.name('response')!r} is empty, so there is nothing to score")
        context, question = self._text(fields, "context"), self._text(fields, "question")
        prompt = self._text(fields, "prompt", required=context is None and question is None)
        if self.name("prompt") and not any(
            map(str.strip, filter(None, (response, prompt, context, question)))
        ):
            raise BadRow("the row has neither a prompt nor a reply. If it holds totals, remove it")
        # The question and the context together stand for a prompt that was not kept.
        return Texts(prompt or question or "", response, context or None, question or None)

    def is_bad(self, fields: Mapping[str, Any], labels: tuple[str, str] | None) -> bool:
        value = self._value(fields, "label", required=True)
        bad, good = (
            ({_label_key(labels[0])}, {_label_key(labels[1])})
            if labels
            else (_BAD_LABELS, _GOOD_LABELS)
        )
        if _label_key(value) not in bad | good:
            expected = " or ".join(map(repr, labels)) if labels else "1 (bad) or 0 (good)"
            raise BadRow(
                f"the label is {_shown(value)}, not {expected}. "
                "Correct it, or name your labels with --labels BAD GOOD"
            )
        return _label_key(value) in bad

    def metric(self, fields: Mapping[str, Any]) -> str | None:
        """The score that the row's label is for, if it names one."""
        named = str(self._value(fields, "metric")).strip().casefold().removesuffix("_score")
        return named if named in DIMENSIONS else None

    def group(self, fields: Mapping[str, Any]) -> str:
        value = self._value(fields, "group") if "group" in self._named else None
        return "" if value is None else str(value).strip()

    def _text(self, fields: Mapping[str, Any], role: str, required: bool = False) -> str | None:
        value = self._value(fields, role, required)
        if value is None or isinstance(value, str):
            return value
        if role == "context":  # passages, or a tool's result
            parts = value if isinstance(value, list) else [value]
            return "\n\n".join(
                part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)
                for part in parts
            )
        if isinstance(value, list | dict):
            raise BadRow(f"{self.name(role)!r} must be text, not {_shown(value)}")
        return json.dumps(value)

    def _value(self, fields: Mapping[str, Any], role: str, required: bool = False) -> Any:
        name = self.name(role)
        if not name:
            return None
        key = column_key(name)
        matches = [column for column in fields if column_key(column) == key]
        if len({repr(fields[column]) for column in matches}) > 1:
            raise BadRow(f"{len(matches)} columns are named like {name!r}. Rename all but one")
        if matches:
            return fields[matches[0]]
        if required or role in self._named:
            found = [column[:30] for column in list(fields)[:20]]
            hint = ", or pass it '' if there is none" if role == "prompt" else ""
            raise BadRow(f"no {name!r} among {found}. Name it with --{role}-column{hint}")
        return None


def _label_key(value: object) -> str:
    """Numbers count by value: spreadsheets write 1 as 1.0, 1,00 or 1E+00. 1,000 is left alone."""
    text = str(value).strip().casefold()
    try:
        return f"{float(re.sub(r',00?$', '', text)):.15g}"
    except ValueError:
        return text


def _shown(value: object) -> str:
    return "empty" if value in (None, "") else json.dumps(value)[:40]
