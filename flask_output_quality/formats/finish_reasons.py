"""The providers' finish reasons, in lower case, by what they mean.

They come from the official SDKs, and from the servers that speak OpenAI's API.
"""

import re
from typing import Literal

from .json_values import JsonObject, dig, string

Meaning = Literal[
    "normal", "paused", "truncated", "filtered", "refused", "abnormal", "broken", "unfinished"
]

_REASONS: dict[Meaning, str] = {
    "normal": "stop end_turn stop_sequence complete completed finish finished done end eos idle"
    " eos_token endoftext stop_criteria_met normal success tool_calls tool_call tool_use"
    " function_call requires_action load unload",
    # The provider's own tools are at work, and the client is to send the turn back.
    "paused": "pause_turn compaction",
    "truncated": "length max_tokens max_output_tokens model_length error_limit max_messages"
    " model_context_window_exceeded reasoning_deadline_exceeded incomplete budget_exceeded"
    " continuation requires_continuation steered",
    "filtered": "content_filter content_filtered guardrail_intervened error_toxic safety"
    " recitation spii blocklist prohibited_content model_armor language escalation sensitive"
    " pup_limited_disabled image_safety image_recitation image_prohibited_content",
    "refused": "refusal",
    # The model went wrong, but all that it wrote has arrived.
    "abnormal": "other image_other no_image malformed_function_call malformed_response"
    " unexpected_tool_call too_many_tool_calls missing_thought_signature malformed_model_output"
    " malformed_tool_use schema_enforcement_failed",
    # The server gave up part of the way.
    "broken": "error abort aborted failed timeout server_timeout insufficient_system_resource",
    # These say only that there is no end, or none yet.
    "unfinished": "queued in_progress cancelled user_cancel finish_reason_unspecified null none",
}
MEANINGS = {reason: meaning for meaning, words in _REASONS.items() for reason in words.split()}


def meaning_of(reason: str) -> Meaning:
    return MEANINGS.get(reason.lower(), "abnormal")


#: A provider refuses a prompt or a reply with one of these.
FILTER_STATUSES = (400, 403, 422, 451)

_FILTER_CODE = re.compile(r"content_?(?:filter|policy)|ResponsibleAIPolicy|data_?inspection", re.I)
# Anthropic, OpenAI's reasoning models, and LiteLLM for every provider, say so in the message alone.
_FILTER_MESSAGE = re.compile(
    r"blocked by content filtering|violating our usage policy|ContentPolicyViolationError"
)


def is_filter_error(body: JsonObject) -> bool:
    error = body["error"] if isinstance(body.get("error"), dict) else body
    codes = (error.get("code"), error.get("type"), dig(error, "innererror", "code"))
    return (
        any(_FILTER_CODE.search(string(code)[:100]) for code in codes)
        or _FILTER_MESSAGE.search(string(error.get("message"))[:500]) is not None
        or dig(error, "metadata", "flagged_input") is not None  # OpenRouter
    )
