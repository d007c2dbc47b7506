"""The routes that fit, show and undo a learned correction."""

from typing import Any

from flask_output_quality.errors import DatabaseUnavailable, OutputQualityError
from flask_output_quality.integration import learning

from .auth import Access
from .config_views import target_of
from .queries import OrgQuery
from .responses import ApiError
from .routes import ApiRequest, Route, Routes
from .schemas.fields import count, flag, map_of, schema, text

_LEARN = "/quality/learn"
_STATE = schema("Correction", correction=text(null=True), is_outdated=flag())
_TRIAL = schema(
    "Trial",
    labels=count(),
    verdicts=count(),
    shipped=map_of(count()),
    corrected=map_of(count()),
    correction=text(null=True),
    refusal=text(null=True),
)

routes = Routes()


@routes.add(Route(_LEARN, _STATE, OrgQuery, access=Access.GLOBAL_ADMIN))
def correction(call: ApiRequest) -> dict[str, Any]:
    """The learned correction of one organisation, or the one for all."""
    settings = call.runtime.settings
    found = settings.corrections.get(target_of(call))
    scorer = call.runtime.scorers.get(settings.current.profile)
    return {
        "correction": found and found.id,
        "is_outdated": found is not None and not scorer.can_apply(found),
    }


@routes.add(
    Route(_LEARN, _TRIAL, OrgQuery, "POST", access=Access.GLOBAL_ADMIN, reads_whole_log=True)
)
def learn(call: ApiRequest) -> dict[str, Any]:
    """Fits a correction, and applies it if it wins on labels that it did not see."""
    try:
        return learning.learn(call.runtime, target_of(call), call.admin.subject)
    except DatabaseUnavailable:
        raise
    except OutputQualityError as error:
        raise ApiError(409, "cannot_learn", str(error)) from None


@routes.add(Route(_LEARN, _STATE, OrgQuery, "DELETE", access=Access.GLOBAL_ADMIN))
def undo_learning(call: ApiRequest) -> dict[str, Any]:
    """Removes the learned correction."""
    learning.undo(call.runtime, target_of(call), call.admin.subject)
    return {"correction": None, "is_outdated": False}
