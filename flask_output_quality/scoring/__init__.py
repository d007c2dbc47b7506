"""Scores for one prompt and reply. Knows neither Flask nor SQL."""

from .result import Evidence, Sample, Scores, Verdict
from .scorer import OutputScorer

__all__ = ["Evidence", "OutputScorer", "Sample", "Scores", "Verdict"]
