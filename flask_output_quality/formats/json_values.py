"""Typed access to JSON from outside: a value of the wrong type reads as an absent one."""

import base64
import json
from typing import Any

JsonObject = dict[str, Any]

_MOST_TOKENS = 2**31 - 1
_TEXT_PARTS = ("text", "input_text", "output_text")
_TEXT_MEDIA = ("text/", "application/json", "application/xml")
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def dig(value: object, *keys: str) -> Any:
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def either(value: object, camel_case: str, snake_case: str) -> Any:
    """Google's APIs take a key in both spellings."""
    return value.get(camel_case) or value.get(snake_case) if isinstance(value, dict) else None


def as_json(value: object) -> str:
    """A tool call's arguments as JSON text. Some APIs send them as text, and others parsed."""
    if isinstance(value, str):
        return value
    return "" if value is None else _ENCODER.encode(value)


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def objects(value: object) -> list[JsonObject]:
    """The objects of a list. A lone object counts as a list of one."""
    if isinstance(value, list):
        return [item for item in value if isinstance(item, dict)]
    return [value] if isinstance(value, dict) else []


def token_count(value: object) -> int | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return int(value) if 0 <= value <= _MOST_TOKENS else None
    return None


def text_of(content: object, separator: str = "\n") -> str:
    """The text of a string or of a list of parts. Images, audio and reasoning are passed over."""
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    parts = content if isinstance(content, list) else [content]
    return separator.join(filter(None, map(_part_text, parts)))


def _part_text(part: object) -> str:
    if isinstance(part, dict):
        is_text = part.get("type", "text") in _TEXT_PARTS and not part.get("thought")
        return string(part.get("text")) if is_text else ""
    return string(part)


def from_base64(data: object) -> bytes:
    """Either alphabet, padded or not. Anything else is empty."""
    try:
        return base64.urlsafe_b64decode(string(data) + "==")
    except ValueError:
        return b""


def attached_text(media_type: object, data: object) -> str:
    """The text of a base64 attachment, if it is a text file."""
    if not string(media_type).startswith(_TEXT_MEDIA):
        return ""
    return from_base64(data).decode("utf-8-sig", "replace")


def data_url_text(url: object) -> str:
    header, comma, _ = string(url)[:200].partition(",")
    if not comma or not header.endswith(";base64"):
        return ""
    return attached_text(header.removeprefix("data:"), string(url)[len(header) + 1 :])
