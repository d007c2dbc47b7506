"""The command that makes a token."""

import json
import secrets
from datetime import timedelta
from typing import Any

import click

from flask_output_quality.integration.runtime import Runtime, current_runtime
from flask_output_quality.tokens.decoding import REVIEWER_ROLE, SCRAPER_ROLE, VIEWER_ROLE, orgs_in
from flask_output_quality.tokens.issuing import make_token, request_with

from .group import commands, organisation


def _claims(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    claims = {}
    for name, equals, value in (claim.partition("=") for claim in given):
        if not (name and equals):
            raise click.BadParameter("it must look like is_staff=true")
        try:
            claims[name] = json.loads(value)
        except ValueError:
            claims[name] = value
    return claims


def _organisations(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    return [organisation(context, option, org) for org in given]


@commands.command()
@click.option(
    "--role",
    metavar="[admin|reviewer|viewer|metrics]",
    help="A reviewer reads and labels. A viewer reads no kept text.  [default: admin]",
)
@click.option(
    "--org",
    "orgs",
    multiple=True,
    callback=_organisations,
    help="Limit the token to this organisation. It may be repeated.",
)
@click.option("--scraper", is_flag=True, help="As --role metrics: for the Prometheus route alone.")
@click.option(
    "--hours", type=click.FloatRange(0, 87_600, min_open=True), default=12.0, show_default=True
)
@click.option("--subject", help="Its holder, who is named in the audit log.")
@click.option(
    "--claim",
    "more",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_claims,
    help="A claim that the app's own loaders want. VALUE is JSON or text.",
)
def token(
    role: str | None,
    orgs: list[str],
    scraper: bool,
    hours: float,
    subject: str | None,
    more: dict[str, Any],
) -> None:
    """Print a token for the admin API and the dashboard, having tried it."""
    runtime = current_runtime()
    role = _in_full(role or ("metrics" if scraper else "admin"), runtime.options.admin_role)
    if scraper and role != SCRAPER_ROLE:
        raise click.UsageError("--scraper cannot be given with another --role")
    # Reviewers are told apart by this.
    subject = subject or (f"reviewer-{secrets.token_hex(3)}" if role == REVIEWER_ROLE else "admin")
    claims: dict[str, Any] = {"role": role} | more
    if orgs:
        claims[runtime.options.org_claim] = orgs if len(orgs) > 1 else orgs[0]
    made = make_token(runtime.app, subject, claims, timedelta(hours=hours))
    if role != SCRAPER_ROLE:
        _try_on_the_admin_loader(runtime, made, orgs)
    click.echo(made)


def _in_full(role: str, admin_role: str) -> str:
    roles = {
        "admin": admin_role,
        "reviewer": REVIEWER_ROLE,
        "viewer": VIEWER_ROLE,
        "metrics": SCRAPER_ROLE,
    }
    if role in roles.values():
        return role
    if (short := role.removeprefix("quality_")) in roles:
        return roles[short]
    raise click.BadParameter(f"it must be one of: {', '.join(roles)}", param_hint="--role")


def _try_on_the_admin_loader(runtime: Runtime, made: str, orgs: list[str]) -> None:
    loader = runtime.hooks.admin_loader
    if loader is None:
        return
    try:
        with request_with(runtime.app, made) as claims:
            scope = runtime.app.ensure_sync(loader)(claims)
    except Exception as error:
        problem = f"raises {type(error).__name__}: {error}"
    else:
        if set(orgs_in(scope)) == set(orgs) if orgs else scope is True or orgs_in(scope):
            return
        problem = f"returns {scope!r}"
    raise click.ClickException(
        f"for this token the app's admin_loader {problem}. Give it the claims that it looks for"
        " with --claim NAME=VALUE, or another --subject"
    )
