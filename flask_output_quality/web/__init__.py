"""The admin API and the dashboard."""

from .blueprint import install

__all__ = ["install"]
