"""Tells a content filter's error from the others."""

import re

from .values import JsonObject, dig, string

#: A provider refuses a prompt or a reply with one of these.
FILTER_STATUSES = (400, 403, 422, 451)

_FILTER_CODE = re.compile(r"content_?(?:filter|policy)|ResponsibleAIPolicy|data_?inspection", re.I)
# Anthropic, and LiteLLM for every provider, say so in the message alone.
_FILTER_MESSAGE = re.compile(r"blocked by content filtering|ContentPolicyViolationError")


def is_filter_error(body: JsonObject) -> bool:
    error = body["error"] if isinstance(body.get("error"), dict) else body
    codes = (error.get("code"), error.get("type"), dig(error, "innererror", "code"))
    return (
        any(_FILTER_CODE.search(string(code)[:100]) for code in codes)
        or _FILTER_MESSAGE.search(string(error.get("message"))[:500]) is not None
        or dig(error, "metadata", "flagged_input") is not None  # OpenRouter
    )
