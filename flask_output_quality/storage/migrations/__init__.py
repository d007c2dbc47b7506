"""Alembic scripts for our tables."""
