"""The command that prints health."""

from contextlib import suppress
from datetime import timedelta

import click

from flask_output_quality.errors import OutputQualityError
from flask_output_quality.integration.health import access, health_report
from flask_output_quality.integration.runtime import current_runtime
from flask_output_quality.integration.token_making import make_token

from .group import commands

_COLOURS = {"ok": "green", "off": None, "warning": "yellow", "failing": "red"}


@commands.command()
def doctor() -> None:
    """Check each part, and say how to mend what is wrong. Exits with 1 if one is failing."""
    runtime, token = current_runtime(), None
    with suppress(OutputQualityError):  # `token` says why; the dashboard can still be tried
        claims = {"role": runtime.options.admin_role}
        token = make_token(runtime.app, "admin", claims, timedelta(minutes=1))
    report = health_report(runtime, more=[access.way_in(runtime.app, runtime.options, token)])
    width = 2 + max(len(check["name"]) for check in report["checks"])
    for check in report["checks"]:
        status = click.style(f"{check['status']:8}", fg=_COLOURS[check["status"]])
        click.echo(f"{status}{check['name']:{width}}{check['detail']}")
        if check["remedy"]:
            click.echo(" " * (8 + width) + check["remedy"])
    if report["status"] == "failing":
        raise SystemExit(1)
