"""Do alerts arrive?"""

from flask_output_quality._util.plural import counted
from flask_output_quality._util.times import DAY, utc_now
from flask_output_quality.storage import alert_store
from flask_output_quality.storage.database import Database

from .finding import HealthFinding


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
