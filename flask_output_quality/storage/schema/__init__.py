"""Our tables. Importing this package puts all of them on `metadata`."""

from . import alerts, jobs, log, opinions, rollups
from .base import PREFIX, VERSION_TABLE, metadata

__all__ = ["PREFIX", "VERSION_TABLE", "alerts", "jobs", "log", "metadata", "opinions", "rollups"]
