"""Secrets that could be guessed. Only the plain cases can be told from the secret itself."""

import re

from flask import Flask

from flask_output_quality.settings.table import Options

from .decoding import MANAGER, earlier_secrets

SHORTEST_SECRET = 16
MAKE_A_SECRET = (
    "Make one with `python -c 'import secrets; print(secrets.token_urlsafe(32))'`, and keep the"
    " old one at the end of OUTPUT_QUALITY_AUDIT_KEYS so that earlier entries verify."
)
_PLACEHOLDER = re.compile(r"change.?(me|this|in.prod)|your.secret|will.never.guess", re.IGNORECASE)


def weak_keys(app: Flask, options: Options) -> list[str]:
    """A sentence for each use of a weak secret."""
    uses = {"the audit log": ("SECRET_KEY", app.secret_key)}
    if options.audit_keys:
        uses["the audit log"] = ("The first of OUTPUT_QUALITY_AUDIT_KEYS", options.audit_keys[0])
    if str(app.config.get("JWT_ALGORITHM", "HS256")).startswith("HS"):
        name = "JWT_SECRET_KEY" if app.config.get("JWT_SECRET_KEY") else "SECRET_KEY"
        uses["admins' tokens"] = (name, app.config.get(name))
        if name == "SECRET_KEY" and MANAGER not in app.extensions:
            weak = next(filter(_weakness, earlier_secrets(app)), None)
            uses["tokens that still pass"] = ("One of SECRET_KEY_FALLBACKS", weak)
    return [
        f"{name} signs {what}, and is weak: {weakness}."
        for what, (name, secret) in uses.items()
        if secret and (weakness := _weakness(secret))
    ]


def _weakness(secret: str | bytes) -> str | None:
    if len(secret) < SHORTEST_SECRET:
        return f"it is shorter than {SHORTEST_SECRET} characters"
    return "it is a placeholder" if _PLACEHOLDER.search(str(secret)) else None
