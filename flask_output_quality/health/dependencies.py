"""Do the model service, the judge and the receivers of alerts answer?"""

from collections.abc import Mapping

from flask_output_quality._util.plural import counted
from flask_output_quality._util.times import DAY, utc_now
from flask_output_quality.integration.second_opinions import ANSWERED, UNANSWERED
from flask_output_quality.reports.summary import Summary
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.stores import alert_store
from flask_output_quality.workers.heartbeat import HostActivity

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


def judge(activity: HostActivity) -> HealthFinding:
    given, lost = activity.events[ANSWERED], activity.events[UNANSWERED]
    detail = f"{RECENTLY} this host got {counted(given, 'second opinion')}"
    if lost <= given:
        return HealthFinding("second_opinion", "ok", f"{detail}.")
    remedy = "The judge fails or is too slow: see the app's log. No reply or score is affected."
    return HealthFinding("second_opinion", "warning", f"{detail}, and missed {lost:,}.", remedy)


def webhook(is_configured: bool, database: Database) -> HealthFinding:
    if not is_configured:
        detail = "Alerts reach only the history and the signals."
        remedy = "Set OUTPUT_QUALITY_WEBHOOK_URL and OUTPUT_QUALITY_WEBHOOK_SECRET."
        return HealthFinding("webhook", "off", detail, remedy)
    if failed := alert_store.undelivered(database, utc_now() - DAY):
        detail = f"{counted(failed, 'alert')} could not be delivered."
        remedy = "The alert history shows each attempt. Mend the receiver or the URL; send a test."
        return HealthFinding("webhook", "warning", detail, remedy)
    return HealthFinding("webhook", "ok", "No delivery is failing.")
