"""Scoring and evaluating files, with no app."""
