"""Erases kept text wherever it is."""

from flask_output_quality.storage import retention
from flask_output_quality.storage.erasure import Erasure

from .runtime import Runtime


def erase(runtime: Runtime, erasure: Erasure, actor: str) -> int:
    """Returns how many texts went. Other hosts drop theirs as they write; see `erased_among`."""
    spooled = runtime.services.writer.erase_spooled_text(erasure)
    return retention.erase_content(runtime.database, runtime.keys, erasure, actor, spooled)
