"""Tells a guardrail that blocked a reply from one that only masked a name in it."""

import re

from flask_output_quality.formats.json_values import JsonObject
from flask_output_quality.formats.reply_builder import ReplyBuilder

# A mask is the kind of thing that it hides, such as {NAME} or {EMAIL}.
_MASK = re.compile(r"\{[A-Z][A-Z_]{1,60}(?:-\d+)?\}")


def read_guardrail(trace: object, reply: ReplyBuilder) -> None:
    """Bedrock gives one reason for both. The trace tells them apart, but is off by default."""
    choice = reply.choice()
    if actions := _actions(trace) & {"ANONYMIZED", "BLOCKED"}:
        only_masked = actions == {"ANONYMIZED"}
    else:
        only_masked = _MASK.search("".join(choice.pieces)) is not None
    choice.withheld = None if only_masked else "filtered"


def read_invoked_guardrail(body: JsonObject, reply: ReplyBuilder) -> None:
    """InvokeModel adds the guardrail's verdict to the model's own reply or event."""
    if body.get("amazon-bedrock-guardrailAction") == "INTERVENED":
        read_guardrail(body.get("amazon-bedrock-trace"), reply)


def _actions(trace: object) -> set[str]:
    actions = set()
    pending = [trace]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            pending += value.values()
            if isinstance(value.get("action"), str):
                actions.add(value["action"])
    return actions
