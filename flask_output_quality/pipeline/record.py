"""What the arguments of `record` and `feedback` describe."""

import re
from datetime import datetime
from typing import cast

from flask_output_quality._util.times import EPOCH
from flask_output_quality.audit.entry import FEEDBACK, OUTCOMES, Draft
from flask_output_quality.formats import Answer, Conversation, Exchange
from flask_output_quality.formats.exchange import Ending
from flask_output_quality.formats.usage import Usage
from flask_output_quality.scoring.dimensions import DIMENSIONS

_LARGEST_COUNT = 2**31 - 1


def described_exchange(
    prompt: str,
    response: str,
    outcome: str | None,
    input_tokens: int | None,
    output_tokens: int | None,
) -> Exchange:
    if outcome is not None and outcome not in OUTCOMES:
        raise ValueError(f"outcome must be one of {', '.join(OUTCOMES)}, not {outcome!r}")
    text = response if response.strip() else ""
    is_cut_short = outcome in ("abandoned", "failed")
    ending = "answered" if text else "empty"
    if outcome and not is_cut_short:
        ending = outcome
    return Exchange(
        format="record",
        vendor="",
        conversation=Conversation(prompt),
        answers=(Answer(text, ending=cast(Ending, ending)),),
        model=None,
        streamed=False,
        usage=Usage(
            whole_number("input_tokens", input_tokens), whole_number("output_tokens", output_tokens)
        ),
        problem="incomplete" if is_cut_short else None,
        only_error=outcome == "failed" and not text,
    )


def feedback_note(event_id: str, good: bool, metric: str | None) -> Draft:
    if not isinstance(event_id, str) or not re.fullmatch(r"evt_[0-9A-Z]{26}", event_id):
        raise ValueError("event_id must be the id of an entry: evt_ and 26 letters and digits")
    if not isinstance(good, bool):
        raise ValueError("good must be True or False")
    if metric is not None and metric not in DIMENSIONS:
        raise ValueError(f"metric must be one of {', '.join(DIMENSIONS)}, or None")
    return Draft.note(FEEDBACK, {"event_id": event_id, "metric": metric, "good": good})


def whole_number(name: str, value: float | None) -> int | None:
    if value is None:
        return None
    if not isinstance(value, int | float) or not 0 <= value <= _LARGEST_COUNT:
        raise ValueError(f"{name} must be a number from 0 to {_LARGEST_COUNT:,}")
    return round(value)


def check_timestamp(timestamp: object) -> None:
    is_aware = isinstance(timestamp, datetime) and timestamp.utcoffset() is not None
    if not (is_aware and EPOCH <= cast(datetime, timestamp) < EPOCH.replace(year=9999)):
        raise ValueError("timestamp must be a datetime with a time zone, from 1970 to 9998")
