"""The built-in checks, in the order in which they run."""

from collections.abc import Callable

from flask_output_quality.scoring.result import Sample

from . import (
    garbled,
    invalid_json,
    invalid_tool_call,
    invented_link,
    invented_tool_argument,
    personal_data,
    prompt_leak,
    repetition,
    secret,
    wrong_language,
)
from .faults import Faults

BUILT_IN: dict[str, Callable[[Sample], Faults]] = {
    "repetition": repetition.check,
    "garbled": garbled.check,
    "wrong_language": wrong_language.check,
    "invalid_json": invalid_json.check,
    "invalid_tool_call": invalid_tool_call.check,
    "invented_tool_argument": invented_tool_argument.check,
    "invented_link": invented_link.check,
    "prompt_leak": prompt_leak.check,
    "secret": secret.check,
    "personal_data": personal_data.check,
}
