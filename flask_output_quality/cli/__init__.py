"""`flask output-quality ...`"""

from . import audit, token
from .group import commands

__all__ = ["audit", "commands", "token"]
