"""The routes that export and verify the log."""

from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any

from flask import Response

from flask_output_quality.audit.csv_export import csv_lines
from flask_output_quality.audit.export import json_lines
from flask_output_quality.reports.windows import between_dates
from flask_output_quality.storage.connections.watchdog import BATCH, working_for
from flask_output_quality.storage.log.derived_columns import not_judged_in
from flask_output_quality.storage.log.events import export_entries
from flask_output_quality.storage.verification import verify as verify_log

from .auth import Access
from .queries import ExportQuery
from .report_views import filters_of
from .routes import ApiRequest, Route, Routes
from .schemas import service as schemas

_MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}

routes = Routes()


@routes.add(
    Route(
        "/audit/export",
        tuple(_MEDIA_TYPES.values()),
        ExportQuery,
        reads_whole_log=True,
        access=Access.VIEWER,
    )
)
def export(call: ApiRequest) -> Response:
    """The log in chain order, streamed.

    JSON Lines has each entry as it was signed. CSV has a column for each score, and ends with
    `outcome`, `latency_ms`, `tags`, `failed_checks` and `not_judged`. In it, text that would run as
    a formula gets a leading apostrophe. Neither holds a prompt or a reply.

    The `reason` of an `audit.entries_lost` is `spool_full`, `spool_damaged`, `log_deleted`,
    `refused` or `rolled_back`. With `count_is_minimum`, more may have been lost. A name of over 200
    characters, or with a NUL or a lone surrogate, is mended and ends in a digest.
    """
    query, kind = call.query, call.query["format"]
    window = None
    if query.keys() & {"date_from", "date_to"}:
        window = between_dates(query.get("date_from", date.min), query.get("date_to", date.max))
    entries = export_entries(call.runtime.database, window, filters_of(call))
    lines = csv_lines(entries, not_judged_in) if kind == "csv" else json_lines(entries)
    response = Response(_in_chunks(lines), mimetype=_MEDIA_TYPES[kind])
    response.headers["Content-Disposition"] = f'attachment; filename="audit-log.{kind}"'
    return response


@routes.add(
    Route("/audit/verify", schemas.VERIFICATION, access=Access.GLOBAL_ADMIN, reads_whole_log=True)
)
def verify(call: ApiRequest) -> dict[str, Any]:
    """Checks the whole chain, and the rollups, settings and stored text against it.

    The `problem` is `changed`, `removed`, `inserted` or `reordered` for the first bad entry, or
    `rollup` or `settings` if those do not match the log. `unknown_key` means that a key is not
    configured, which alone is no sign of tampering. For a large log, use the command.
    """
    return verify_log(call.runtime.database, call.runtime.keys).as_dict()


def _in_chunks(lines: Iterator[str]) -> Iterator[str]:
    def next_chunk() -> str:
        with working_for(BATCH):  # the server asks for it after the request's own deadline is over
            return "".join(islice(lines, 100))

    return iter(next_chunk, "")
