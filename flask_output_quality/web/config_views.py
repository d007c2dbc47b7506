"""The routes that read and change run-time settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask_output_quality.errors import SettingError
from flask_output_quality.settings.live import EVERYONE, UnknownSetting, check_key
from flask_output_quality.settings.table import TUNABLES

from .auth import Access
from .queries import OrgQuery, SettingBody
from .responses import ApiError
from .routes import ApiRequest, Route, Routes, read_body
from .schemas import service as schemas

_ONE = "/config/<key>"

routes = Routes()


@contextmanager
def _refusing_bad_settings(code: str) -> Iterator[None]:
    try:
        yield
    except UnknownSetting as error:
        raise ApiError(404, "unknown_setting", str(error)) from None
    except SettingError as error:
        raise ApiError(400, code, str(error)) from None


def _scope(call: ApiRequest) -> str:
    orgs = call.org_ids
    return orgs[0] if orgs and len(orgs) == 1 else EVERYONE


def target_of(call: ApiRequest) -> str:
    """A script's unset variable must not turn a change for one into a change for all."""
    if call.query.get("org_id", EVERYONE) is None:
        message = "org_id is empty: leave it out to change the setting for all organisations"
        raise ApiError(400, "invalid_parameter", message)
    return _scope(call)


@routes.add(Route("/config", schemas.SETTINGS, OrgQuery, access=Access.VIEWER))
def list_settings(call: ApiRequest) -> dict[str, Any]:
    """Every run-time setting, and the thresholds that organisations have of their own."""
    settings, orgs = call.runtime.settings, call.org_ids
    return {
        "settings": [settings.describe(key, _scope(call)) for key in TUNABLES],
        "organisation_thresholds": {
            its_org: values
            for its_org, values in settings.own_thresholds.items()
            if orgs is None or its_org in orgs
        },
    }


@routes.add(Route(_ONE, schemas.SETTING, OrgQuery, access=Access.VIEWER))
def read_setting(call: ApiRequest, key: str) -> dict[str, Any]:
    """One setting's value, and where it comes from."""
    with _refusing_bad_settings("invalid_parameter"):
        return call.runtime.settings.describe(key, _scope(call))


@routes.add(Route(_ONE, schemas.SETTING, OrgQuery, "PUT", SettingBody, Access.GLOBAL_ADMIN))
def store_setting(call: ApiRequest, key: str) -> dict[str, Any]:
    """Stores a value for all workers; with `org_id`, for one organisation."""
    with _refusing_bad_settings("invalid_value"):
        check_key(key)
        value = read_body(SettingBody, '{"value": "0.7"}', OrgQuery)["value"]
        call.runtime.services.settings_editor.store(key, value, call.admin.subject, target_of(call))
    return call.runtime.settings.describe(key, _scope(call))


@routes.add(Route(_ONE, schemas.SETTING, OrgQuery, "DELETE", access=Access.GLOBAL_ADMIN))
def remove_setting(call: ApiRequest, key: str) -> dict[str, Any]:
    """Removes the stored value, so that the configured one or the default applies again."""
    with _refusing_bad_settings("invalid_parameter"):
        call.runtime.services.settings_editor.remove(key, call.admin.subject, target_of(call))
    return call.runtime.settings.describe(key, _scope(call))
