"""An audit entry, before and after it has its place in the chain."""

import hashlib
import json
import re
from datetime import datetime
from typing import Any, NamedTuple

from ulid import ULID

from flask_output_quality._util.times import to_text, utc_now

RESPONSE = "llm.response"
FAILED = "llm.failed"
#: The entries that are about a call.
CALLS = (RESPONSE, FAILED)
LABELLED = "quality.labelled"
FEEDBACK = "quality.feedback"
SECOND_OPINION = "quality.second_opinion"
LEARNED = "quality.learned"
CONFIG_CHANGED = "config.changed"
ENTRIES_LOST = "audit.entries_lost"
#: The reason for such a note where the database has gone back in time.
ROLLED_BACK = "rolled_back"
PRUNED = "audit.pruned"
CONTENT_ERASED = "audit.content_erased"

SKIP_REASONS = (
    "timeout",
    "overloaded",
    "no_text",
    "incomplete",
    "too_large",
    "sampled_out",
    "error",
)
OUTCOMES = (
    "answered",
    "refused",
    "tool_call",
    "truncated",
    "empty",
    "filtered",
    "abandoned",
    "failed",
)
UNKNOWN = "unknown"
MAX_NAME_LENGTH = 200

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

#: ASCII with sorted keys, so that every database gives back the very text that was signed.
canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def clean_name(name: object) -> str:
    """A name that every database can store. Names that differed still differ."""
    text = UNKNOWN if name is None or name == "" else str(name)
    if len(text) <= MAX_NAME_LENGTH and not _UNSTORABLE.search(text):
        return text
    digest = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]
    head = text[: MAX_NAME_LENGTH - len(digest) - 1]
    return _UNSTORABLE.sub("\ufffd", head) + "~" + digest


def new_event_id() -> str:
    return f"evt_{ULID()}"


class Draft(NamedTuple):
    """An entry on its way to the log."""

    event_id: str
    event_type: str
    timestamp: str
    org_id: str | None
    model_id: str | None
    provider: str | None
    extra_metadata: dict[str, Any]

    @classmethod
    def note(
        cls,
        event_type: str,
        details: dict[str, Any],
        org_id: str | None = None,
        at: datetime | None = None,
    ) -> "Draft":
        """An entry about the log or its settings, not about a reply."""
        timestamp = to_text(at or utc_now())
        return cls(new_event_id(), event_type, timestamp, org_id, None, None, details)


def note_of_loss(event_id: str, details: dict[str, Any], salt: str = "") -> Draft:
    """Its id follows from the lost entry's, so that no retry or other worker writes it again."""
    try:
        id_bytes = ULID.from_str(event_id.removeprefix("evt_")).bytes
    except ValueError:  # a garbled id
        id_bytes = bytes(6) + ascii(event_id).encode()
    digest = hashlib.sha256(id_bytes + salt.encode()).digest()
    note_id = ULID.from_bytes(id_bytes[:6] + digest[:10])
    return Draft.note(ENTRIES_LOST, details)._replace(event_id=f"evt_{note_id}")


class Entry(NamedTuple):
    """An entry of the chain. `extra_metadata` is the JSON text as signed and stored."""

    sequence: int
    prev_hmac: str
    key_id: str
    event_id: str
    event_type: str
    timestamp: str
    org_id: str | None
    model_id: str | None
    provider: str | None
    extra_metadata: str
    hmac: str

    def signed_bytes(self) -> bytes:
        fields = canonical_json(("entry-v1", *self[:9]))
        return f"{fields}\n{self.extra_metadata}".encode()


_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
ENDING_LENGTH = 3


def first_ending_left_out(share: float) -> str:
    """So many of all endings sort before this one."""
    number = round(share * 32**ENDING_LENGTH)
    if number == 32**ENDING_LENGTH:
        return "a"
    return "".join(_DIGITS[number // 32**place % 32] for place in reversed(range(ENDING_LENGTH)))


def is_sampled(event_id: str, share: float) -> bool:
    """The ending is read backwards, since the ids of one millisecond count up."""
    return event_id[::-1][:ENDING_LENGTH] < first_ending_left_out(share)
