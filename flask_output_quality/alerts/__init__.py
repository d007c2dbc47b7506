"""Deciding what is worth an alert, and delivering it once."""
