"""A long reply's finish reason and token counts, picked from its two ends without parsing."""

import re
from contextlib import suppress

from .choice import Choice
from .exchange import Exchange
from .finish_reasons import meaning_of
from .json_text import DECODER
from .json_values import JsonObject
from .peek import Peek
from .usage import USAGE_READERS, bedrock_usage, openai_usage

# Inside a JSON string the quotes are escaped, so these never match the reply's text.
_REASON = re.compile(
    r'"(?:finish_reason|finishReason|stop_reason|stopReason|done_reason|incomplete_details'
    r'": ?\{\s*"reason)": ?"(\w{1,40})"'
)
_USAGE = re.compile(r'"(?:usage|usageMetadata|meta)": ?(?=\{)')
# Ollama and InvokeModel have their counts in no object of their own.
_BARE_COUNT = re.compile(r'"(\w{1,30}(?:_count|Count))": ?(\d{1,9})\b')


def add_closing_fields(exchange: Exchange, reply: Peek) -> None:
    """Completes an exchange that was read from the start of its reply alone."""
    seen, answer = reply.both_ends().decode("utf-8", "replace"), exchange.answers[0]
    if reasons := _REASON.findall(seen):
        answer.finish_reason = reasons[-1]
    meaning = meaning_of(answer.finish_reason or "stop")
    exchange.has_error |= meaning == "broken"
    ending = Choice(meaning=meaning).ending(has_text=True)
    if meaning == "normal" and re.search("tool|call|action", answer.finish_reason or "", re.I):
        ending = "tool_call"
    if ending != "answered" or answer.ending == "empty":
        answer.ending = ending
    answer.refusal = answer.ending in ("refused", "filtered")
    counts = _counts(seen)
    read_usage = USAGE_READERS.get(exchange.format, openai_usage)
    usage = bedrock_usage(counts) if "inputTokenCount" in counts else read_usage(counts)
    if usage.input is not None or usage.output is not None:
        exchange.usage = usage
    # The count at the start of a stream is only of the tokens so far.
    if exchange.streamed and not (reply.shows_end and usage.output is not None):
        exchange.usage = exchange.usage._replace(output=None)


def _counts(seen: str) -> JsonObject:
    counts: JsonObject = {name: int(count) for name, count in _BARE_COUNT.findall(seen)}
    for found in _USAGE.finditer(seen):
        with suppress(ValueError, RecursionError):
            usage = DECODER.raw_decode(seen, found.end())[0]
            counts |= {key: value for key, value in usage.items() if value}
    return counts
