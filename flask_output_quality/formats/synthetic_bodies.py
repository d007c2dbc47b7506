"""A prompt and a reply that a view hands over itself, written as the bodies of a call."""

import json
from collections.abc import Mapping
from typing import Any

from .apis.openai_chat import read_message
from .conversation_builder import ConversationBuilder
from .json_values import JsonObject, objects
from .reply_builder import ReplyBuilder
from .wire_format import WireFormat

_MESSAGE = "annotated_message"
# LangChain's messages have a type in place of a role.
_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}


class BareMessage(WireFormat):
    """A reply that came as text or as one message, and so names no provider."""

    name = "annotate"
    vendor = ""

    def recognises_request(self, body: JsonObject) -> bool:
        return False

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        """Never called: a described prompt is written in one of the providers' formats."""

    def recognises_reply(self, body: JsonObject) -> bool:
        return _MESSAGE in body

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        for message in objects(body[_MESSAGE]):
            read_message(message, 0, False, reply)


def request_body(prompt: object) -> bytes:
    """Of text, a list of messages, or all of a request. Raises `TypeError` for anything else."""
    given = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else _plain(prompt)
    if isinstance(given, dict):
        return _dump(given)
    if not isinstance(given, list) or not given or len(objects(given)) < len(given):
        raise TypeError
    messages = [_with_role(message) for message in given]
    if any("parts" in message for message in messages):
        return _dump({"contents": messages})
    return _dump({"messages" if all("role" in m for m in messages) else "input": messages})


def reply_body(response: object) -> bytes:
    """Of text, a message, a provider's reply or a list of its stream's events."""
    if isinstance(response, bytes | bytearray):
        return bytes(response)
    if isinstance(response, str):
        return _dump({_MESSAGE: {"content": response}})
    given = _plain(response)
    if isinstance(given, list) and given and all(isinstance(piece, str) for piece in given):
        return reply_body("".join(given))
    is_message = isinstance(given, dict) and _with_role(given).get("role") == "assistant"
    return _dump({_MESSAGE: given} if is_message and "stop_reason" not in given else given)


def _with_role(message: JsonObject) -> JsonObject:
    role = _ROLES.get(str(message.get("type")))
    return {"role": role, **message} if role else message


def _plain(value: Any) -> Any:
    """JSON values in place of the SDKs' objects, which are all Pydantic's."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    return dict(value) if isinstance(value, Mapping) else value


def _dump(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=_nested).encode(errors="replace")


def _nested(value: object) -> object:
    """What has no JSON form, such as boto3's bytes of an image, holds no text to score."""
    plain = _plain(value)
    return None if plain is value else plain
