"""An answer that is given through a tool, as libraries for structured output ask for it."""

import json
import re
from contextlib import suppress

from .exchange import Demands, Exchange, ToolCall

# With other tools beside it, the one that ends an agent's run is known only by its name.
_FINAL_TOOL = re.compile(r"final_?(?:result|answer|response|output)|response_?format", re.I)


def take_forced_calls_as_text(exchange: Exchange) -> None:
    demands = exchange.conversation.demands
    if demands.must_call:
        for answer in exchange.answers:
            given = [_readable(call) for call in answer.tool_calls if _is_the_answer(call, demands)]
            answer.text = "\n\n".join(filter(None, [answer.text, *given]))


def _is_the_answer(call: ToolCall, demands: Demands) -> bool:
    choices = demands.allowed_tools or demands.tools or ()
    is_forced = len(choices) == 1 and call.name in choices
    return is_forced or _FINAL_TOOL.match(call.name) is not None


def _readable(call: ToolCall) -> str:
    """The same for every provider: some send the arguments parsed, and some escape each accent."""
    with suppress(ValueError, RecursionError):
        arguments = json.loads(call.arguments)
        return json.dumps(arguments, ensure_ascii=False) if arguments else ""
    return call.arguments
