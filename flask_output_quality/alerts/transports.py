"""Makes one attempt to get an alert to a receiver, in that receiver's format."""

import html
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

import requests
from standardwebhooks import Webhook
from werkzeug.http import parse_date

from flask_output_quality._util.times import DAY, to_text
from flask_output_quality.audit.entry import canonical_json
from flask_output_quality.settings.receivers import Receiver
from flask_output_quality.storage.stores.alert_store import Alert, Event
from flask_output_quality.storage.stores.outbox_store import Attempt, Pause

from .alert_text import sentence, time_sentence
from .rules import RECOVERED, TEST

LONGEST_PAUSE = DAY
#: Standard Webhooks recommends that a receiver has 15 to 30 seconds to answer.
CONNECT_AND_READ_TIMEOUT = (10, 25)

# An exception's own message holds the URL, which may be a secret. The first that fits is used.
_CAUSES = {
    requests.Timeout: "The receiver did not answer in time",
    requests.exceptions.SSLError: "No secure connection could be made",
    requests.ConnectionError: "The receiver could not be reached",
    requests.RequestException: "The request could not be sent",
}


def send(receiver: Receiver, alert: Alert, now: datetime) -> tuple[Attempt, Pause | None]:
    if receiver.format == "apprise":
        error = None if _notify(receiver.url, alert) else "The service did not take it"
        return Attempt(to_text(now), None, error), None
    body = canonical_json(slack_body(alert.event) if receiver.format == "slack" else alert.event)
    headers = {
        "content-type": "application/json",
        "webhook-id": alert.id,
        "webhook-timestamp": str(int(now.timestamp())),
    }
    if receiver.secret:
        headers["webhook-signature"] = Webhook(receiver.secret).sign(alert.id, now, body)
    try:
        with requests.post(
            receiver.url,
            data=body,
            headers=headers,
            timeout=CONNECT_AND_READ_TIMEOUT,
            allow_redirects=False,
            stream=True,  # the answer's body is never read
        ) as response:
            status = response.status_code
    except requests.RequestException as failure:
        cause = next(text for kind, text in _CAUSES.items() if isinstance(failure, kind))
        return Attempt(to_text(now), None, cause), None
    if 200 <= status < 300:
        return Attempt(to_text(now), status, None), None
    return Attempt(to_text(now), status, f"HTTP {status}"), _pause_asked_by(response, now)


def _notify(url: str, alert: Alert) -> bool:
    """Given as text, which Apprise escapes for a service that takes markup."""
    from apprise import Apprise, NotifyFormat, NotifyType

    event, (address, _, options) = alert.event, url.partition("?")
    if address.startswith("pagerduty:"):  # or a reminder and a recovery would each page anew
        url = f"{address}?action=map&dedup={alert.topic}&{options}"
    kinds = {RECOVERED: NotifyType.SUCCESS, TEST: NotifyType.INFO}
    kind = kinds.get(event["type"], NotifyType.FAILURE)
    title = "Output quality: " + event["type"].removeprefix("quality.").replace("_", " ")
    return bool(Apprise(url).notify(_in_words(event), title, kind, body_format=NotifyFormat.TEXT))


def _in_words(event: Event) -> str:
    link = event["data"].get("link")
    sentences = [sentence(event), time_sentence(event), link and f"The replies: {link}"]
    return " ".join(filter(None, sentences))


def _pause_asked_by(response: requests.Response, now: datetime) -> Pause | None:
    if response.status_code == HTTPStatus.GONE:
        return Pause(resume_at=None)
    retry_after = response.headers.get("Retry-After", "").strip()
    resume_at: datetime | None
    if retry_after.isdecimal():
        resume_at = now + timedelta(seconds=min(float(retry_after), LONGEST_PAUSE.total_seconds()))
    else:
        resume_at = parse_date(retry_after)
    return Pause(min(resume_at, now + LONGEST_PAUSE)) if resume_at else None


def slack_body(event: Event) -> dict[str, Any]:
    """Escaped and marked as plain text, so that a name cannot mention, link or format."""
    link = event["data"].get("link")
    text = html.escape(_in_words(event), quote=False)
    blocks = [_slack_section(type="plain_text", text=text, emoji=False)]
    if link and not link.startswith("/"):
        # Names in the link are percent-encoded, so they cannot end it.
        blocks.append(_slack_section(type="mrkdwn", text=f"<{html.escape(link)}|Open the replies>"))
    return {"text": text, "mrkdwn": False, "parse": "none", "blocks": blocks}


def _slack_section(**text: object) -> dict[str, Any]:
    return {"type": "section", "text": text}
