"""Watches the host's requests and replies go by, and never changes them."""

from .annotations import annotate
from .hook import Capture

__all__ = ["Capture", "annotate"]
