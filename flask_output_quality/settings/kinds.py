"""The kinds of value that settings take, each read from a string or a JSON native."""

import base64
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC
from typing import Any
from urllib.parse import urlsplit

from apscheduler.triggers.cron import CronTrigger

from ..errors import SettingError


@dataclass(frozen=True)
class Kind:
    takes: str
    convert: Callable[[Any], Any]
    # For most kinds an empty value means "not set"; for these it means "off".
    empty_is_a_value: bool = False

    def parse(self, name: str, value: object) -> Any:
        try:
            return self.convert(value.strip() if isinstance(value, str) else value)
        except (ValueError, TypeError, LookupError, OverflowError):
            # The value is not quoted: it may be a secret.
            raise SettingError(f"{name} must be {self.takes}") from None


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


_TRUTH = dict.fromkeys(("true", "1", "yes", "on"), True)
_TRUTH |= dict.fromkeys(("false", "0", "no", "off"), False)

BOOLEAN = Kind("true or false", lambda value: _TRUTH[str(value).lower()])
TEXT = Kind("text", _text)
FOLDER = Kind("the path of a folder", os.fsdecode)


def number(low: float, high: float) -> Kind:
    def convert(value: Any) -> float:
        _require(not isinstance(value, bool) and low <= float(value) <= high)
        return float(value)

    return Kind(f"a number from {low:g} to {high:g}", convert)


def whole_number(low: int, high: int) -> Kind:
    def convert(value: Any) -> int:
        parsed = number(low, high).convert(value)
        _require(parsed.is_integer())
        return int(parsed)

    return Kind(f"a whole number from {low:,} to {high:,}", convert)


def one_of(*choices: str) -> Kind:
    return Kind(
        f"one of: {', '.join(choices)}", lambda value: choices[choices.index(_text(value).lower())]
    )


def _text_list(value: Any) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value
    return tuple(filter(None, (_text(item).strip() for item in items)))


def _mapping(value: Any) -> dict[str, Any]:
    parsed = json.loads(value) if isinstance(value, str) else value
    _require(isinstance(parsed, Mapping))
    return {_text(key): None if item is None else _text(item) for key, item in parsed.items()}


def _http_url(value: object) -> str:
    parts = urlsplit(_text(value))
    _require(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
    return _text(value)


def _url_path(value: object) -> str:
    _require(re.fullmatch(r"(/[^/<>?#\s]+)*/?", _text(value)))
    return _text(value).rstrip("/")


def _cron(value: object) -> str:
    if value:
        CronTrigger.from_crontab(_text(value), timezone=UTC)
    return _text(value)


def _webhook_secret(value: object) -> str:
    encoded = _text(value).removeprefix("whsec_")
    padded = encoded + "=" * (-len(encoded) % 4)
    _require(encoded != value and base64.b64decode(padded, validate=True))
    return _text(value)


TEXT_LIST = Kind("a comma-separated list", _text_list)
MAPPING = Kind("a JSON object of texts", _mapping)
HTTP_URL = Kind("an http:// or https:// URL", _http_url)
URL_PATH = Kind("a path that starts with /, or empty", _url_path, empty_is_a_value=True)
CRON = Kind("five cron fields such as '5 0 * * *', or empty", _cron, empty_is_a_value=True)
# Text or a URL object; the storage package, which knows the databases, checks it at start-up.
DATABASE_URL = Kind("an SQLAlchemy URL", lambda value: value)
WEBHOOK_SECRET = Kind("whsec_ followed by base64", _webhook_secret)
