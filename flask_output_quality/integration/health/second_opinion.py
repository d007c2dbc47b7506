"""Does the judge answer?"""

from flask_output_quality._util.plural import counted
from flask_output_quality.integration.second_opinions import ANSWERED, UNANSWERED
from flask_output_quality.workers.reporter import HostActivity

from .finding import HealthFinding
from .scoring import RECENTLY


def judge(activity: HostActivity) -> HealthFinding:
    given, lost = activity.events[ANSWERED], activity.events[UNANSWERED]
    detail = f"{RECENTLY} this host got {counted(given, 'second opinion')}"
    if lost <= given:
        return HealthFinding("second_opinion", "ok", f"{detail}.")
    remedy = "The judge fails or is too slow: see the app's log. No reply or score is affected."
    return HealthFinding("second_opinion", "warning", f"{detail}, and missed {lost:,}.", remedy)
