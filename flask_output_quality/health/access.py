"""Are the keys sound, and can an admin get in?"""

from collections.abc import Sequence

from flask import Flask
from werkzeug.exceptions import HTTPException

from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.settings.table import Options
from flask_output_quality.tokens.weak_keys import MAKE_A_SECRET, weak_keys

from .finding import HealthFinding


def keys(app: Flask, options: Options, ring: KeyRing, ids_in_log: Sequence[str]) -> HealthFinding:
    if missing := [key_id for key_id in ids_in_log if key_id not in ring]:
        detail = f"The log uses the unknown key {missing[0]!r}."
        remedy = "Add the earlier secret to the end of OUTPUT_QUALITY_AUDIT_KEYS, on every host."
        return HealthFinding("keys", "failing", detail, remedy)
    if weak := weak_keys(app, options):
        return HealthFinding("keys", "warning", " ".join(weak), MAKE_A_SECRET)
    if not options.audit_keys and not app.secret_key:
        remedy = "Set OUTPUT_QUALITY_AUDIT_KEYS, and keep it away from the database."
        return HealthFinding("keys", "warning", "The key lies in the state folder.", remedy)
    return HealthFinding("keys", "ok", f"Signing with key {ring.signing_id}.")


def admin_api(has_key: bool, collisions: Sequence[str], url_prefix: str) -> HealthFinding:
    if not has_key:
        detail = "Nobody can sign in: the app has no key for tokens."
        return HealthFinding("admin_api", "failing", detail, "Set JWT_SECRET_KEY or SECRET_KEY.")
    if collisions:
        remedy = "Move ours with OUTPUT_QUALITY_URL_PREFIX or OUTPUT_QUALITY_ADMIN_PATH."
        return HealthFinding("admin_api", "warning", " ".join(collisions), remedy)
    return HealthFinding("admin_api", "ok", f"Under {url_prefix}/admin.")


def way_in(app: Flask, options: Options, token: str | None) -> HealthFinding:
    """Runs the host's `before_request` functions as an admin's browser would meet them."""
    visits = {}
    if token:
        header = app.config.get("JWT_HEADER_NAME", "Authorization")
        value = f"{app.config.get('JWT_HEADER_TYPE', 'Bearer') or ''} {token}".strip()
        visits[f"{options.url_prefix}/admin/quality/session"] = {header: value}
    if options.admin_path and options.dashboard:
        visits[f"{options.admin_path}/"] = {}
    for path, headers in visits.items():
        if refusal := _refusal(app, path, headers):
            detail = f"A before_request function of the app's stops admins at {path} ({refusal})."
            remedy = (
                "Unless you mean it to, begin it with `if is_quality_admin_request(): return`"
                " (from flask_output_quality). Our routes check their own tokens."
            )
            return HealthFinding("sign_in", "warning", detail, remedy)
    return HealthFinding("sign_in", "ok", "The app's before_request functions let admins through.")


def _refusal(app: Flask, path: str, headers: dict[str, str]) -> str | None:
    trusted = next(iter(app.config.get("TRUSTED_HOSTS") or ()), "localhost").lstrip(".")
    site = f"https://{app.config.get('SERVER_NAME') or trusted}"
    loopback = {"REMOTE_ADDR": "127.0.0.1"}
    with app.test_request_context(path, site, headers=headers, environ_base=loopback):
        try:
            reply = app.preprocess_request()
            return None if reply is None else f"status {app.make_response(reply).status_code}"
        except HTTPException as error:
            return f"status {error.get_response().status_code}"
        except Exception as error:
            return f"it raises {type(error).__name__}"
