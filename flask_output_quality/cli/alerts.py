"""The command that evaluates alerts."""

import click

from flask_output_quality._util.times import utc_now
from flask_output_quality.alerts.story import Choice, in_order, tell
from flask_output_quality.alerts.wording import sentence
from flask_output_quality.reports.windows import PERIODS
from flask_output_quality.storage import incident_store
from flask_output_quality.storage.selection import Filters

from .group import caught_up, commands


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
        if (told := tell(monitor.traffic, incident, Choice(Filters()), utc_now()))
    ]
    others = (e for e in new if "incident_id" not in e["data"] or e["data"]["until"])
    for event in (*still_open, *others):
        click.echo(f"{event['type']}: {sentence(event)}")
    click.echo(f"{len(still_open)} open, {len(new)} newly raised.")
