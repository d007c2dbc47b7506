"""Score every reply of a Flask LLM gateway and keep a tamper-evident audit log."""

from ._util.deadline import BudgetExceeded, Deadline
from .capture import annotate
from .errors import DatabaseUnavailable, FlushTimeout, OutputQualityError, SettingError
from .extension import OutputQuality
from .formats import WireFormat
from .scoring import Evidence, OutputScorer, Sample, Scores, Verdict
from .signals import alert_raised, call_failed, response_scored, scoring_skipped, threshold_breached
from .storage.log.orm import AuditEntry
from .web import is_quality_admin_request

__all__ = [
    "AuditEntry",
    "BudgetExceeded",
    "DatabaseUnavailable",
    "Deadline",
    "Evidence",
    "FlushTimeout",
    "OutputQuality",
    "OutputQualityError",
    "OutputScorer",
    "Sample",
    "Scores",
    "SettingError",
    "Verdict",
    "WireFormat",
    "alert_raised",
    "annotate",
    "call_failed",
    "is_quality_admin_request",
    "response_scored",
    "scoring_skipped",
    "threshold_breached",
]
