"""The group of commands, and those that look after settings, tables, health and alerts."""

import getpass
import json
from contextlib import suppress
from datetime import timedelta
from typing import Any

import click
from flask.cli import AppGroup

from flask_output_quality._util.plural import counted, entries
from flask_output_quality._util.times import utc_now
from flask_output_quality.alerts.alert_text import quoted, sentence
from flask_output_quality.alerts.presentation import Selection, in_order, tell
from flask_output_quality.audit.entry import clean_name
from flask_output_quality.errors import OutputQualityError
from flask_output_quality.health import access, health_report
from flask_output_quality.integration import learning
from flask_output_quality.integration.runtime import Runtime, current_runtime
from flask_output_quality.reports.windows import PERIODS
from flask_output_quality.settings.live import EVERYONE
from flask_output_quality.settings.table import TUNABLES
from flask_output_quality.storage import retention
from flask_output_quality.storage.log.erasure import Erasure
from flask_output_quality.storage.log.events import find_event
from flask_output_quality.storage.log.filters import Filters
from flask_output_quality.storage.stores import incident_store
from flask_output_quality.tokens.issuing import make_token


class _Commands(AppGroup):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OutputQualityError as error:
            raise click.ClickException(str(error)) from error


commands = _Commands("output-quality", help="Output quality scoring and its audit log.")


def caught_up() -> Runtime:
    runtime = current_runtime()
    runtime.catch_up()
    return runtime


def actor() -> str:
    with suppress(OSError, KeyError):  # a container may run as a user with no name
        return clean_name(f"cli:{getpass.getuser()}")
    return "cli"


def organisation(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip():
        raise click.BadParameter("it must name an organisation")
    return value and clean_name(value)


@commands.command()
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--org", callback=organisation, help="For one organisation alone.")
@click.option("--unset", is_flag=True, help="Remove the stored value.")
def config(key: str | None, value: str | None, org: str | None, unset: bool) -> None:
    """Show the run-time settings, or store VALUE for KEY."""
    if unset and (key is None or value is not None):
        raise click.UsageError("--unset takes a KEY and no VALUE")
    runtime, org_id = caught_up(), org or EVERYONE
    if key and unset:
        runtime.services.settings_editor.remove(key, actor(), org_id)
    elif key and value is not None:
        runtime.services.settings_editor.store(key, value, actor(), org_id)
    for name in [key] if key else TUNABLES:
        setting = runtime.settings.describe(name, org_id)
        click.echo(f"{name} = {json.dumps(setting['value'])} ({setting['source']})")


@commands.command()
def upgrade() -> None:
    """Create or migrate the audit tables."""
    changed = current_runtime().database.upgrade()
    click.echo(f"The audit tables {'have been brought' if changed else 'are'} up to date.")


@commands.command()
@click.option(
    "--days",
    type=click.IntRange(1, 36_500),
    help="Keep this many days. By default, OUTPUT_QUALITY_RETENTION_DAYS.",
)
@click.option(
    "--lost-keys", is_flag=True, help="Also prune entries whose secret is lost, unverified."
)
def prune(days: int | None, lost_keys: bool) -> None:
    """Remove old entries, keeping their rollups, and stored text that has expired.

    It removes the calls of whole UTC days. Entries of other types stay. An audit.pruned entry first
    signs the day's rollups and the ranges that will be missing, and names any lost key in
    unverified_keys.
    """
    runtime = caught_up()
    pruned, texts = retention.apply(
        runtime.database, runtime.keys, runtime.options, days, lost_keys=lost_keys
    )
    removed = f"{entries(pruned.entries)} of {counted(pruned.days, 'day')}"
    click.echo(f"Removed {removed}, and {counted(texts, 'expired text')}.")
    if days is None and runtime.options.retention_days is None:
        click.echo("Entries are kept for ever: give --days, or set OUTPUT_QUALITY_RETENTION_DAYS.")


@commands.command()
@click.option("--org", callback=organisation, help="Alone, all of this organisation's text.")
@click.option("--user", metavar="ID", help="With --org, only this user's.")
@click.option("--event", metavar="ID", help="Only this call's.")
def erase(org: str | None, user: str | None, event: str | None) -> None:
    """Remove stored text and its notes, from the spool too. The entries stay.

    Labels stay too. A damaged spool that was set aside is deleted, and other hosts drop the text
    from their spools when they next write. A user is found by a keyed digest, so keep earlier keys
    for as long as you keep text.
    """
    if "" in (user, event):  # an unset variable in a script must not erase everybody's
        raise click.UsageError("--user and --event each need an id.")
    runtime = current_runtime()
    if event and not user:
        erasure = Erasure(org or _org_of(event), event_id=clean_name(event))
    elif org and not event:
        erasure = Erasure(org, runtime.keys.user_digests(user) if user else ())
    else:
        raise click.UsageError("give --org, --org with --user, or --event.")
    erased = runtime.erase(erasure, actor())
    click.echo(f"Erased {counted(erased, 'text')} of {quoted(erasure.org_id)}.")


def _org_of(event_id: str) -> str:
    found = find_event(caught_up().database, clean_name(event_id), Filters())
    if found is None:
        raise click.ClickException(
            f"the log has no event {quoted(event_id)}. If it waits in a spool, add --org."
        )
    return found[0].org_id or ""


_COLOURS = {"ok": "green", "off": None, "warning": "yellow", "failing": "red"}


@commands.command()
def doctor() -> None:
    """Check each part, and say how to mend what is wrong.

    It exits with 1 if a check is failing. Beside the checks of the health route, it runs the app's
    before_request functions to see whether they lock admins out.
    """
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


@commands.command()
@click.option("--period", type=click.Choice(list(PERIODS)), help="By default, all three.")
def alerts(period: str | None) -> None:
    """Evaluate all alerts as the daily job does, and send those that are new."""
    services = caught_up().services
    monitor, outbox = services.alerting.monitor, services.alerting.outbox
    new = [a.event for a in monitor.run_daily([period] if period else PERIODS) if not a.receiver]
    if outbox:
        outbox.send_due()
    still_open = [
        {"type": told[0], "data": told[1]}
        for incident in in_order(incident_store.list_open(services.database))
        if (told := tell(monitor.traffic, incident, Selection(Filters()), utc_now()))
    ]
    others = (e for e in new if "incident_id" not in e["data"] or e["data"]["until"])
    for event in (*still_open, *others):
        click.echo(f"{event['type']}: {sentence(event)}")
    click.echo(f"{len(still_open)} open, {len(new)} newly raised.")


@commands.command()
@click.option("--org", callback=organisation, help="From and for one organisation alone.")
@click.option("--undo", is_flag=True, help="Remove the correction.")
def learn(org: str | None, undo: bool) -> None:
    """Correct the hallucination and groundedness scores from reviewers' labels.

    It reads the latest 1,000 replies with kept text that have a label on hallucination or
    groundedness, and then those with a judge's verdict, which counts for less. The correction is
    applied only if the labels are clearly not random, the errors are fewer, and it loses at most 3%
    of the faults, or one. Where false alarms are rare, label some flagged replies too.

    An organisation's correction takes the place of the one for all, which uses no label from a
    token that is confined to organisations. A correction holds weights for checksums of words, and
    no text, so it outlasts text that merely expires.
    """
    runtime, org_id = caught_up(), org or EVERYONE
    if undo:
        was_there = learning.undo(runtime, org_id, actor())
        click.echo("The correction is removed." if was_there else "There is no correction to undo.")
        return
    report = learning.learn(runtime, org_id, actor())
    labels, verdicts = counted(report["labels"], "label"), counted(report["verdicts"], "verdict")
    click.echo(f"Read {labels} and {verdicts}. On labels that the fit did not see:")
    for name in ("shipped", "corrected"):
        click.echo(
            "  {name:<10} false alarms: {false_alarms} of {good} good replies;"
            " caught: {caught} of {bad} bad ones".format(name=name, **report[name])
        )
    if report["refusal"]:
        click.echo(f"Refused, and nothing has changed: {report['refusal']}.")
    else:
        click.echo(f"Applied as {report['correction']}. --undo takes it back.")
