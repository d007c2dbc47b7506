"""Scores for one prompt and reply. Knows neither Flask nor SQL."""
