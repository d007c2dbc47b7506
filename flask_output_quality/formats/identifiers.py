"""The fields in which a request says whose it is, and what it continues."""

from collections.abc import Iterable
from typing import NamedTuple

from .values import JsonObject, dig

_CONVERSATION = ("conversation_id", "conversation", "thread_id", "session_id", "litellm_session_id")
_USER = ("user", "user_id", "safety_identifier")
_PREVIOUS = ("previous_response_id", "previous_interaction_id")
_METADATA = ("metadata", "requestMetadata", "labels")
_ALL = frozenset((*_CONVERSATION, *_USER, *_PREVIOUS, *_METADATA))

#: The formats whose next request may name the reply in place of repeating it.
STATEFUL_FORMATS = ("openai-responses", "gemini-interactions")


class Identifiers(NamedTuple):
    conversation: str | None = None
    user: str | None = None
    previous_response: str | None = None


NO_IDENTIFIERS = Identifiers()


def identifiers_in(request: JsonObject) -> Identifiers:
    if _ALL.isdisjoint(request):
        return NO_IDENTIFIERS
    places = [request, *(request[key] for key in _METADATA if isinstance(request.get(key), dict))]
    return Identifiers(
        _first(places, _CONVERSATION), _first(places, _USER), _first([request], _PREVIOUS)
    )


def _first(places: list[JsonObject], keys: Iterable[str]) -> str | None:
    for key in keys:
        for place in places:
            value = dig(place, key, "id") or place.get(key)
            if type(value) in (str, int) and value != "":
                return str(value)
    return None
