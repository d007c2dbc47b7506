"""Does the model service answer, and do replies get the use of it?"""

from collections.abc import Mapping

from flask_output_quality._util.plural import counted
from flask_output_quality.reports.summary import Summary

from .finding import HealthFinding
from .scoring import RECENTLY

# Fewer replies than this say nothing about the service.
_ENOUGH_REPLIES = 3


def not_configured() -> HealthFinding:
    remedy = "Optional: run `output-quality serve-nli` and set DLP_DEBERTA_VALIDATOR_URL."
    return HealthFinding("nli", "off", "No model service is configured.", remedy)


def in_use(problem: str | None, models: Mapping[str, str], recent: Summary) -> HealthFinding:
    judged = recent.judged("hallucination")
    use = f"{RECENTLY} no reply was judged for hallucination."
    if judged.scored:
        use = (
            f"{RECENTLY} {judged.with_nli / judged.scored:.0%} of judged replies got it"
            f" ({judged.with_nli:,} of {counted(judged.scored, 'reply', 'replies')})."
        )
    is_used = 2 * judged.with_nli >= judged.scored > 0
    if problem:
        remedy = "Check the service and DLP_DEBERTA_VALIDATOR_URL. Until then it is done without."
        return HealthFinding("nli", "warning", f"The probe failed: {problem}. {use}", remedy)
    names = ", ".join(sorted(set(models.values())))
    detail = f"The model service answers{names and ', with '}{names}. {use}"
    if judged.scored >= _ENOUGH_REPLIES and not is_used:
        remedy = (
            "It is probably too slow for the time budget: raise output_scoring_timeout_ms (in"
            " background mode no reply waits for it), or give the service more processors."
        )
        return HealthFinding("nli", "warning", detail, remedy)
    if models and "multilingual_claims" not in models:
        return HealthFinding(
            "nli", "ok", detail, "For other languages, start it with --multilingual."
        )
    return HealthFinding("nli", "ok", detail)
