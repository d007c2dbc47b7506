"""The commands that look after the audit tables."""

import click

from flask_output_quality._util.plural import counted, entries
from flask_output_quality.alerts.wording import quoted
from flask_output_quality.audit.entry import clean_name
from flask_output_quality.integration import erasing
from flask_output_quality.integration.runtime import current_runtime
from flask_output_quality.storage import retention
from flask_output_quality.storage.erasure import Erasure
from flask_output_quality.storage.events import find_event
from flask_output_quality.storage.selection import Filters

from .group import actor, caught_up, commands, organisation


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
    """Remove old entries, keeping their rollups, and stored text that has expired."""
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
    """Remove stored text and its notes, from the spool too. The entries stay."""
    if "" in (user, event):  # an unset variable in a script must not erase everybody's
        raise click.UsageError("--user and --event each need an id.")
    runtime = current_runtime()
    if event and not user:
        erasure = Erasure(org or _org_of(event), event_id=clean_name(event))
    elif org and not event:
        erasure = Erasure(org, runtime.keys.user_digests(user) if user else ())
    else:
        raise click.UsageError("give --org, --org with --user, or --event.")
    erased = erasing.erase(runtime, erasure, actor())
    click.echo(f"Erased {counted(erased, 'text')} of {quoted(erasure.org_id)}.")


def _org_of(event_id: str) -> str:
    found = find_event(caught_up().database, clean_name(event_id), Filters())
    if found is None:
        raise click.ClickException(
            f"the log has no event {quoted(event_id)}. If it waits in a spool, add --org."
        )
    return found[0].org_id or ""
