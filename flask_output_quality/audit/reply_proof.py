"""Proving that a text is the reply that an entry scored, although none was kept."""

from collections.abc import Iterator

from flask_output_quality.errors import OutputQualityError
from flask_output_quality.formats.reasoning import without_reasoning

from .chain import is_authentic
from .entry import Entry
from .export import read_metadata
from .keys import KeyRing


class CannotProve(OutputQualityError):
    pass


def how_it_matches(entry: Entry, text: str, keys: KeyRing) -> str | None:
    """None if it is another text."""
    if entry.key_id not in keys:
        raise CannotProve(
            f"the entry was signed with key {entry.key_id!r}:"
            " add its secret to OUTPUT_QUALITY_AUDIT_KEYS"
        )
    if not is_authentic(entry, keys):
        raise CannotProve("the entry itself has been changed, so it proves nothing: run `verify`")
    digest = read_metadata(entry).get("quality", {}).get("reply_digest")
    if not digest:
        raise CannotProve(
            "the entry has no digest of a reply: none was scored, or version 0.1.0 wrote it"
        )
    for candidate, how in _as_before_saving(text):
        # The key may have been rotated between scoring and writing.
        if any(keys.reply_digest(entry.event_id, candidate, key_id) == digest for key_id in keys):
            return how
    return None


def _as_before_saving(text: str) -> Iterator[tuple[str, str]]:
    """An editor or a shell changes line endings, and adds one at the end."""
    yield text, "exactly"
    for lines in (text, text.replace("\r\n", "\n")):
        for trimmed in (lines, lines.removesuffix("\n").removesuffix("\r"), lines.strip()):
            yield trimmed, "apart from line endings and the space around it"
        yield without_reasoning(lines).text, "apart from its reasoning, which is not scored"
