"""The command that shows and changes run-time settings."""

import json

import click

from flask_output_quality.settings.live import EVERYONE
from flask_output_quality.settings.table import TUNABLES

from .group import actor, caught_up, commands, organisation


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
