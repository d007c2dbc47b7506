"""`flask output-quality ...`"""

from . import alerts, audit, doctor, learn, settings, storage, token
from .group import commands

__all__ = ["alerts", "audit", "commands", "doctor", "learn", "settings", "storage", "token"]
