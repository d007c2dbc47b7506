"""The routes about the extension itself."""

from typing import Any

from flask import Response

from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.health import health_report
from flask_output_quality.storage.connections.watchdog import failing_with
from flask_output_quality.storage.log.filters import Filters

from .auth import Access
from .responses import ApiError
from .routes import ApiRequest, Route, Routes
from .schemas import service as schemas
from .vocabulary import vocabulary

routes = Routes()


@routes.add(Route("/quality/session", schemas.SESSION, needs_database=False, access=Access.VIEWER))
def session(call: ApiRequest) -> dict[str, Any]:
    """What the token may see, and how the app is set up."""
    runtime, orgs = call.runtime, call.admin.orgs
    return {
        "subject": call.admin.subject,
        "role": call.admin.role,
        "orgs": orgs,
        "org_id": orgs[0] if orgs and len(orgs) == 1 else None,
        "is_global_admin": call.admin.may(Access.GLOBAL_ADMIN),
        "scoring_enabled": runtime.is_on,
        "profile": runtime.settings.current.profile,
        "store_content": runtime.options.store_content,
        "store_sample": runtime.options.store_sample,
        "has_webhook": bool(runtime.options.webhook_url or runtime.options.webhooks),
        "notice": runtime.options.dashboard_notice,
        **vocabulary(runtime.options, runtime.hooks.checks),
    }


@routes.add(
    Route("/quality/health", schemas.HEALTH, access=Access.GLOBAL_ADMIN, needs_database=False)
)
def health(call: ApiRequest) -> dict[str, Any]:
    """Each part's state, with a remedy for each fault.

    `status` is the worst of the checks: `ok`, `warning` or `failing`. The checks are `scoring`,
    `profile`, `settings`, `backlog`, `guard`, `database`, `coverage`, `recognition`, `scheduler`,
    `frequent_alerts`, `prune`, `retention`, `webhook`, `spool`, `errors`, `nli`, `second_opinion`,
    `keys` and `admin_api`. One that is not in use is `off` or left out.
    """
    return health_report(call.runtime, in_request=True)


@routes.add(
    Route(
        "/quality/prometheus",
        ("text/plain",),
        access=Access.ADMIN_OR_SCRAPER,
        needs_database=False,
    )
)
def prometheus(call: ApiRequest) -> Response:
    """Metrics in Prometheus's text format.

    A token for one organisation gives only its figures.
    """
    try:
        from flask_output_quality.telemetry.prometheus import CONTENT_TYPE, Scrape
    except ImportError:
        raise ApiError(
            501, "not_installed", "this needs the package's `prometheus` extra"
        ) from None
    runtime = call.runtime
    outage = None
    try:
        runtime.admit()
    except DatabaseUnavailable as error:
        outage = error
    spool = runtime.services.spool.status() if call.org_ids is None else None
    filters = Filters().for_orgs(call.org_ids)
    scrape = Scrape(runtime.database, runtime.settings, filters, runtime.is_on, spool)
    with failing_with(outage):
        return Response(scrape.render(), content_type=CONTENT_TYPE)
