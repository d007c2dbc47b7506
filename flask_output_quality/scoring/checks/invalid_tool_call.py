"""The model calls a tool wrongly, writes a call as text, or makes none where it has to."""

import re

from flask_output_quality.formats.exchange import Demands, ToolCall
from flask_output_quality.scoring.result import Sample

from .faults import IN_TOOL_CALL, Faults, Span
from .invalid_json import STRICT
from .reply_text import opening, without_any_code
from .schemas import SchemaJudge

# How open models write a call, for their server to parse.
_CALL_MARKUP = re.compile(
    r"<(?:\w+:)?(?:tool_calls?|function_calls?|tool_use|tool_code|toolcall)>|<function[= ]"
    r"|<invoke name=|\[TOOL_(?:CALLS|REQUEST)\]|<[|\uff5c](?:python_tag|tool[_\u2581]call)"
    r"|\bto=functions\.|\nAction Input:",
    re.IGNORECASE,
)
# A reply that opens as a call: a JSON object that names a tool, or the name and a bracket.
_BARE_CALL = re.compile(
    r"""\s*+(?:```\w*+\s*+)?\[?\s*+(?:\{[^{}]{0,60}?(?:\{\s*)?"(?:name|tool|function|tool_name)"\s*:\s*"([\w.-]+)"
    |(?:print\()?(?:functions\.|default_api\.)?([\w-]+)\((?:\w+=|\{|\)))""",
    re.VERBOSE,
)


def check(sample: Sample) -> Faults:
    if not sample.tool_calls:
        return _missing_call(sample)
    judge = SchemaJudge(sample.deadline)
    verdicts = {_is_valid(call, sample.demands, judge) for call in sample.tool_calls}
    if False in verdicts:
        return [IN_TOOL_CALL]
    return None if None in verdicts else []


def _missing_call(sample: Sample) -> Faults:
    if sample.demands.tool_descriptions and (span := _call_as_text(sample)):
        return [span]
    is_missing = sample.demands.must_call and sample.response and not sample.truncated
    return [(0, len(sample.response))] if is_missing else None


def _call_as_text(sample: Sample) -> Span | None:
    text = opening(sample.response)
    markup = _CALL_MARKUP.search(without_any_code(text))
    if markup and markup[0] not in sample.question:
        return markup.span()
    bare = None if sample.demands.wants_json else _BARE_CALL.match(text)
    return (
        bare.span() if bare and (bare[1] or bare[2]) in sample.demands.tool_descriptions else None
    )


def _is_valid(call: ToolCall, demands: Demands, judge: SchemaJudge) -> bool | None:
    tools, allowed = demands.tools, demands.allowed_tools
    if allowed is not None and allowed.isdisjoint([call.name, call.name.partition(".")[2]]):
        return False
    if not call.name or (tools is not None and call.name not in tools):
        return False
    try:
        arguments = STRICT.decode(call.arguments.strip() or "{}")
    except ValueError:
        return False
    except RecursionError:
        return None
    if not isinstance(arguments, dict):
        return False
    schema = tools[call.name] if tools else None
    return True if schema is None else judge.fits(arguments, schema)
