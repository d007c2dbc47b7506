"""The command that learns from reviewers' labels."""

import click

from flask_output_quality._util.plural import counted
from flask_output_quality.integration import learning
from flask_output_quality.settings.live import EVERYONE

from .group import actor, caught_up, commands, organisation


@commands.command()
@click.option("--org", callback=organisation, help="From and for one organisation alone.")
@click.option("--undo", is_flag=True, help="Remove the correction.")
def learn(org: str | None, undo: bool) -> None:
    """Correct the hallucination judge, if that wins on labels that the fit did not see."""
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
