"""The response headers that tell a client of its call's entry. Of several choices, the first."""

from dataclasses import replace

from .job import CapturedCall
from .watch import Watch


def headers_about(job: CapturedCall, watch: Watch) -> dict[str, str]:
    headers = {"X-Output-Quality-Event-Id": job.origin.event_id}
    entries = job.settlement.entries if job.settlement else None
    if entries is None:  # still streaming, or still being scored
        return headers if _looks_like_a_call(job, watch) else {}
    if not entries:
        return {}
    if scores := entries[0].scores:
        for name, values in (("Scores", scores.judged()), ("Not-Judged", scores.not_judged)):
            if values:
                pairs = (f"{dimension}={value}" for dimension, value in values.items())
                headers[f"X-Output-Quality-{name}"] = ", ".join(pairs)
    elif reason := entries[0].draft.extra_metadata.get("scoring_skipped"):
        headers["X-Output-Quality-Skipped"] = reason
    return headers


def _looks_like_a_call(job: CapturedCall, watch: Watch) -> bool:
    if watch.prompt or watch.response:
        return True
    if watch.tee is None or watch.tee.is_rejected():
        return job.call.reply_body is not None
    body = None if watch.tee.is_unfinished() else watch.tee.body()
    return watch.formats.glance(replace(job.call, request_body=body)) is not None
