"""The commands that look after the audit tables."""

import click

from .._util.plural import counted, entries
from ..alerts.wording import quoted
from ..integration.runtime import current_runtime
from ..storage import retention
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
@click.option("--org", required=True, callback=organisation)
def erase(org: str) -> None:
    """Remove an organisation's stored text, from this host's spool too. Its entries stay."""
    runtime = current_runtime()
    erased = runtime.services.writer.erase_spooled_text(org)
    erased += retention.erase_content(runtime.database, runtime.keys, org, actor())
    click.echo(f"Erased {counted(erased, 'text')} of {quoted(org)}.")
