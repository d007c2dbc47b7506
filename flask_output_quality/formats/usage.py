"""Each provider's token counts, in one form: cached tokens are input, and thinking is output."""

from collections.abc import Callable
from typing import NamedTuple

from .json_values import dig, either, objects, token_count


class Usage(NamedTuple):
    input: int | None = None
    output: int | None = None
    # Two parts of the input.
    cache_read: int = 0
    cache_write: int = 0
    # The part of `cache_write` that is kept for an hour, which costs more.
    cache_write_1h: int = 0


NO_USAGE = Usage()


def openai_usage(usage: object) -> Usage:
    """Chat, legacy Completions and Responses, and the servers that copy them."""
    given = _first(usage, "prompt_tokens", "input_tokens")
    details = either(usage, "prompt_tokens_details", "input_tokens_details")
    read = _first(details, "cached_tokens") or _first(
        usage, "prompt_cache_hit_tokens", "cached_tokens", "cache_read_input_tokens"
    )
    written = _first(details, "cache_write_tokens") or _first(usage, "cache_creation_input_tokens")
    cached = (read or 0) + (written or 0)
    if given is not None and cached > given:  # a relay of Claude's, which counts them apart
        given += cached
    output = _first(usage, "completion_tokens", "output_tokens")
    output = _with_thinking(output, given, _first(usage, "total_tokens"))
    return Usage(given, output, read or 0, written or 0)


def anthropic_usage(usage: object) -> Usage:
    """The summary that compacts a conversation is billed too, and is not in the totals."""
    steps = objects(dig(usage, "iterations"))
    parts = [usage, *(step for step in steps if step.get("type") == "compaction")]
    read = _sum(*(dig(part, "cache_read_input_tokens") for part in parts))
    written = _sum(*(dig(part, "cache_creation_input_tokens") for part in parts))
    for_an_hour = _sum(*(dig(p, "cache_creation", "ephemeral_1h_input_tokens") for p in parts))
    return Usage(
        _sum(read, written, *(dig(part, "input_tokens") for part in parts)),
        _sum(*(dig(part, "output_tokens") for part in parts)),
        *(count or 0 for count in (read, written, for_an_hour)),
    )


def gemini_usage(usage: object) -> Usage:
    """Google leaves out a count of 0, and its SDK's objects spell the keys in snake case."""
    given = _sum(
        _first(usage, "promptTokenCount", "prompt_token_count"),
        _first(usage, "toolUsePromptTokenCount", "tool_use_prompt_token_count"),
    )
    output = _sum(
        _first(usage, "candidatesTokenCount", "candidates_token_count"),
        _first(usage, "thoughtsTokenCount", "thoughts_token_count"),
    )
    output = _with_thinking(output, given, _first(usage, "totalTokenCount", "total_token_count"))
    read = _first(usage, "cachedContentTokenCount", "cached_content_token_count")
    return Usage(given, output, read or 0)


def interactions_usage(usage: object) -> Usage:
    return Usage(
        _sum(dig(usage, "total_input_tokens"), dig(usage, "total_tool_use_tokens")),
        _sum(dig(usage, "total_output_tokens"), dig(usage, "total_thought_tokens")),
        _first(usage, "total_cached_tokens") or 0,
    )


def bedrock_usage(usage: object) -> Usage:
    """Converse's, and the metrics that end a stream of InvokeModel."""
    read = _first(usage, "cacheReadInputTokens", "cacheReadInputTokenCount")
    written = _first(usage, "cacheWriteInputTokens", "cacheWriteInputTokenCount")
    writes = objects(dig(usage, "cacheDetails"))
    for_an_hour = _sum(*(write.get("inputTokens") for write in writes if write.get("ttl") == "1h"))
    return Usage(
        _sum(_first(usage, "inputTokens", "inputTokenCount"), read, written),
        _first(usage, "outputTokens", "outputTokenCount"),
        *(count or 0 for count in (read, written, for_an_hour)),
    )


def cohere_usage(usage: object) -> Usage:
    """`tokens` also counts the text that Cohere itself puts round the prompt, and does not bill."""
    counts = either(usage, "billed_units", "tokens")
    return Usage(_first(counts, "input_tokens"), _first(counts, "output_tokens"))


def ollama_usage(reply: object) -> Usage:
    return Usage(_first(reply, "prompt_eval_count"), _first(reply, "eval_count"))


def invoke_usage(reply: object) -> Usage:
    """Titan's and Llama's."""
    return Usage(
        _first(reply, "inputTextTokenCount", "prompt_token_count"),
        _first(reply, "tokenCount", "totalOutputTextTokenCount", "generation_token_count"),
    )


#: By the name of the format.
USAGE_READERS: dict[str, Callable[[object], Usage]] = {
    "anthropic-messages": anthropic_usage,
    "gemini": gemini_usage,
    "gemini-interactions": interactions_usage,
    "bedrock-converse": bedrock_usage,
    "bedrock-invoke": invoke_usage,
    "cohere-chat": cohere_usage,
    "cohere-chat-v1": cohere_usage,
    "ollama": ollama_usage,
}


def _with_thinking(output: int | None, given: int | None, total: int | None) -> int | None:
    """Some servers count thinking in the total alone."""
    if given is None or total is None or total < given:
        return output
    return max(output or 0, total - given)


def _first(holder: object, *keys: str) -> int | None:
    if isinstance(holder, dict):
        for key in keys:
            if (count := token_count(holder.get(key))) is not None:
                return count
    return None


def _sum(*values: object) -> int | None:
    counts = [count for count in map(token_count, values) if count is not None]
    return token_count(sum(counts)) if counts else None
