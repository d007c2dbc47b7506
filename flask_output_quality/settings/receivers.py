"""The receivers of alerts that `OUTPUT_QUALITY_WEBHOOKS` lists."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from marshmallow import Schema, fields
from marshmallow.validate import Length, OneOf, Regexp

from flask_output_quality.errors import SettingError

from .kinds import HTTP_URL, TAG_KEY, WEBHOOK_SECRET, Kind

_NAME = "OUTPUT_QUALITY_WEBHOOKS"


@dataclass(frozen=True)
class Receiver:
    url: str = field(repr=False)
    secret: str | None = field(default=None, repr=False)
    format: str = "standard"
    #: Any of `org_id`, `model_id`, `tag` and `metric`. All that are given must hold.
    match: Mapping[str, str] = field(default_factory=dict)


class _Match(Schema):
    org_id = fields.String(validate=Length(min=1))
    model_id = fields.String(validate=Length(min=1))
    tag = fields.String(validate=Regexp(rf"{TAG_KEY}:.", error="Must be KEY:VALUE."))
    metric = fields.String(validate=Regexp(rf"{TAG_KEY}\Z", error="Must name a score or a check."))


class _Receiver(Schema):
    url = fields.String(required=True)
    secret = fields.String(allow_none=True)
    format = fields.String(validate=OneOf(("standard", "slack", "apprise")))
    match = fields.Nested(_Match)


def _receiver(number: int, given: Any) -> Receiver:
    """No error quotes a value, since a URL may be a secret."""
    name = f"{_NAME}[{number}]"
    if errors := _Receiver().validate(given):
        raise SettingError(f"{name} is not a receiver: {errors}")
    receiver = Receiver(**given)
    if receiver.format == "apprise":
        _check_apprise_url(f"{name}.url", receiver.url)
        return receiver
    HTTP_URL.parse(f"{name}.url", receiver.url)
    if receiver.secret or receiver.format == "standard":
        WEBHOOK_SECRET.parse(f"{name}.secret", receiver.secret)
    return receiver


def _check_apprise_url(name: str, url: str) -> None:
    try:
        from apprise import Apprise
    except ImportError:
        raise SettingError(f"{name} needs: pip install 'flask-output-quality[apprise]'") from None
    if not Apprise().add(url):
        raise SettingError(f"{name} must be a URL that Apprise knows, such as mailtos://...")


class _Receivers(Kind):
    def parse(self, name: str, value: Any) -> tuple[Receiver, ...]:
        return tuple(_receiver(*numbered) for numbered in enumerate(super().parse(name, value)))


RECEIVERS = _Receivers(
    'a JSON list of receivers, each as {"url": ..., "secret": ..., "format": ..., "match": ...}',
    fields.List(fields.Dict()),
    json.loads,
)


def check_receivers(receivers: Iterable[Receiver], tag_keys: Collection[str]) -> None:
    for receiver in receivers:
        key = receiver.match.get("tag", "").partition(":")[0]
        if key and key not in tag_keys:
            raise SettingError(f"{_NAME} matches the tag {key!r}: add it to OUTPUT_QUALITY_TAGS")
