"""The kinds of value that settings take, each read from a string or a JSON native."""

import base64
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from marshmallow import Schema, ValidationError, fields
from marshmallow.validate import Length, OneOf, Range, Regexp

from flask_output_quality._util.times import cron_time, utc_now
from flask_output_quality.errors import SettingError

TAG_KEY = r"[A-Za-z0-9_.-]{1,64}"
MAX_REPORTED_TAGS = 5
_MOST_TEXTS, _LONGEST_TEXT = 100, 2000


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Kind:
    takes: str
    field: "fields.Field[Any]"
    #: Turns a string into what `field` takes, and what it gives into the setting's value.
    before: Callable[[str], Any] = _unchanged
    after: Callable[[Any], Any] = _unchanged
    # For most kinds an empty value means "not set"; for these it means "off".
    empty_is_a_value: bool = False
    # Values are not quoted in errors, since they may be secrets. The parts of these never are.
    names_its_parts: bool = False

    def parse(self, name: str, value: Any) -> Any:
        try:
            value = self.before(value.strip()) if isinstance(value, str) else value
            return self.after(self.field.deserialize(value))
        except ValidationError as error:
            culprit = _wrong_part(value, error) if self.names_its_parts else ""
        except (ValueError, TypeError, RecursionError):
            culprit = ""
        raise SettingError(f"{name} must be {self.takes}{culprit}")


def _wrong_part(value: Any, error: ValidationError) -> str:
    if not isinstance(error.messages, dict):
        return ""
    place = next(iter(error.messages))
    part = list(value)[place] if isinstance(place, int) and not isinstance(value, dict) else place
    return f", which does not hold for {ascii(part)[:80]}"


def number(low: float, high: float) -> Kind:
    takes = f"a number from {low:g} to {high:g}"
    written = _written_as(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
    return Kind(takes, fields.Float(validate=Range(low, high)), written)


def whole_number(low: int, high: int) -> Kind:
    def check_whole(value: float) -> None:
        if not value.is_integer():
            raise ValueError

    takes = f"a whole number from {low} to {high}, with no separators"
    field = fields.Float(validate=[Range(low, high), check_whole])
    # Where a point parts thousands, "1.000" is not 1.
    return Kind(takes, field, _written_as(r"\+?\d+(\.0{0,2})?([eE]\+?\d+)?"), int)


def _written_as(pattern: str) -> Callable[[str], str]:
    """Python's own reading is too lenient: it takes "0_1" for 1."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError
        return text

    return check


def one_of(*choices: str) -> Kind:
    return Kind(f"one of: {', '.join(choices)}", fields.String(validate=OneOf(choices)), str.lower)


def _split(text: str) -> list[str]:
    return [item for item in map(str.strip, text.split(",")) if item]


def _tidy_list(items: list[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, items)))


def _one_or_json_list(text: str) -> Any:
    """Commas part nothing here, since sentences have them."""
    return json.loads(text) if re.match(r'\[\s*["\]]', text) else [text]


def _names(takes: str, most: int) -> Kind:
    field = fields.List(fields.String(validate=Regexp(rf"{TAG_KEY}\Z")), validate=Length(max=most))
    takes = f"a comma-separated list of up to {most} {takes} (letters, digits, ., - and _)"
    return Kind(takes, field, _split, tuple, names_its_parts=True)


def _mapping(takes: str, values: "fields.Field[Any]") -> Kind:
    field = fields.Dict(keys=fields.String(), values=values)
    return Kind(f"a JSON object of {takes}", field, json.loads, names_its_parts=True)


def _check_http_url(url: str) -> None:
    # Marshmallow's own check refuses host names with an underscore, which containers often have.
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError


def _check_cron(cron: str) -> None:
    if cron:
        cron_time(cron, utc_now())


def _check_webhook_secret(secret: str) -> None:
    encoded = secret.removeprefix("whsec_")
    padded = encoded + "=" * (-len(encoded) % 4)
    if encoded == secret or not base64.b64decode(padded, validate=True):
        raise ValueError


class _Price(Schema):
    input = fields.Float(required=True, validate=Range(0, 1e9))
    output = fields.Float(required=True, validate=Range(0, 1e9))
    cached_input = fields.Float(validate=Range(0, 1e9))
    cache_write = fields.Float(validate=Range(0, 1e9))


BOOLEAN = Kind(
    "true or false",
    fields.Boolean(
        truthy={True, "true", "1", "yes", "on"}, falsy={False, "false", "0", "no", "off"}
    ),
    str.lower,
)
TEXT = Kind("text", fields.String())
FOLDER = Kind("the path of a folder", fields.Raw(), after=os.fsdecode)
TEXT_LIST = Kind("a comma-separated list", fields.List(fields.String()), _split, _tidy_list)
TEXTS = Kind(
    f"a JSON list of up to {_MOST_TEXTS} texts, each of at most {_LONGEST_TEXT} characters",
    fields.List(
        fields.String(validate=Length(max=_LONGEST_TEXT)), validate=Length(max=_MOST_TEXTS)
    ),
    _one_or_json_list,
    lambda texts: tuple(dict.fromkeys(_tidy_list(texts))),
)
TAG_KEYS = _names("tag keys", MAX_REPORTED_TAGS)
CHECK_NAMES = _names("names of checks", 64)
MAPPING = _mapping("texts", fields.String(allow_none=True))
ALIASES = _mapping("patterns and names", fields.String(validate=Length(min=1)))
PRICES = _mapping(
    'patterns and prices, each as {"input": 2.5, "output": 10}', fields.Nested(_Price)
)
HTTP_URL = Kind("an http:// or https:// URL", fields.String(validate=_check_http_url))
URLS = Kind(
    "a comma-separated list of http:// or https:// URLs", fields.List(HTTP_URL.field), _split, tuple
)
URL_PATH = Kind(
    "a path that starts with /, or empty",
    fields.String(validate=Regexp(r"(/[^/<>?#\s]+)*/?\Z")),
    after=lambda path: path.rstrip("/"),
    empty_is_a_value=True,
)
CRON = Kind(
    "five cron fields such as '5 0 * * *', or empty",
    fields.String(validate=_check_cron),
    empty_is_a_value=True,
)
# Text or a URL object; the storage package, which knows the databases, checks it at start-up.
DATABASE_URL = Kind("an SQLAlchemy URL", fields.Raw())
WEBHOOK_SECRET = Kind("whsec_ followed by base64", fields.String(validate=_check_webhook_secret))
