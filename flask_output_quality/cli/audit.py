"""The commands that check the log, and those that let others check it."""

import io
import json
from typing import IO

import click

from flask_output_quality._util.plural import entries
from flask_output_quality.audit.checkpoint import MAX_CHECKPOINT_BYTES, Checkpoint
from flask_output_quality.audit.entry import clean_name
from flask_output_quality.audit.export import verify_export
from flask_output_quality.audit.reply_proof import how_it_matches
from flask_output_quality.integration.runtime import current_runtime
from flask_output_quality.storage import verification
from flask_output_quality.storage.log.events import find_event
from flask_output_quality.storage.log.filters import Filters

from .group import caught_up, commands


@commands.command()
@click.option("--checkpoint", type=click.File("rb"), help="Also check that the log reaches it.")
@click.option(
    "--file",
    "exported",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="Verify this JSON Lines export, without the database.",
)
@click.option("--partial", is_flag=True, help="The export was filtered, so gaps are in order.")
@click.option("--json", "as_json", is_flag=True, help="Print what the API's route answers.")
def verify(
    checkpoint: IO[bytes] | None, exported: io.TextIOBase | None, partial: bool, as_json: bool
) -> None:
    """Check the audit log. Exits with 1 unless it is valid.

    It reads the whole log, and says how many losses a valid log records. With --file it needs the
    keys but not the database.
    """
    keys = current_runtime().keys
    if partial and not exported:
        raise click.UsageError("--partial goes with --file")
    pinned = Checkpoint.read(checkpoint.read(MAX_CHECKPOINT_BYTES), keys) if checkpoint else None
    if exported:
        finding = verify_export(exported, keys, pinned, partial)
    else:
        finding = verification.verify(caught_up().database, keys, pinned)
    if as_json:
        click.echo(json.dumps(finding.as_dict()))
    elif finding.valid:
        click.echo(f"The audit log is valid: {entries(finding.entries)}.")
        if finding.message:
            click.echo(f"{finding.message.capitalize()}.")
    else:
        click.echo(f"The audit log does not verify: {finding.message}.")
    if not finding.valid:
        raise SystemExit(1)


@commands.command()
@click.option("--quick", is_flag=True, help="Sign the head alone, which needs the secret to check.")
def checkpoint(quick: bool) -> None:
    """Print a signed checkpoint of the log, to keep somewhere else.

    It reads the whole log, and adds the public signature only if the chain verifies. A checkpoint
    of 0.1.0, like a quick one, needs the secret to check.
    """
    runtime = caught_up()
    if quick:
        taken, problem = verification.quick_checkpoint(runtime.database, runtime.keys), None
    else:
        taken, problem = verification.public_checkpoint(runtime.database, runtime.keys)
    click.echo(taken.as_json())
    if problem:
        click.echo(f"It has no public signature, as the log does not verify: {problem}.", err=True)


@commands.command("public-key")
@click.option("--all", "every_key", is_flag=True, help="Also those of the earlier secrets.")
def public_key(every_key: bool) -> None:
    """Print the key with which an auditor checks a checkpoint. It cannot sign one.

    Give it to the auditor once, by a channel that they trust. After a rotation of keys they need
    --all.
    """
    keys = current_runtime().keys
    for key_id in keys if every_key else [keys.signing_id]:
        click.echo(keys.public_key(key_id))


@commands.command()
@click.argument("event_id")
@click.argument("file", type=click.File("rb"))
def prove(event_id: str, file: IO[bytes]) -> None:
    """Check that FILE holds the reply that this entry scored.

    FILE, or - for standard input, holds the reply's text and not the JSON around it. Changed line
    endings and <think> blocks make no difference. It needs the secret, so that nobody can guess a
    short reply from an export. It exits with 1 for any other text.
    """
    runtime, raw = caught_up(), file.read()
    found = find_event(runtime.database, clean_name(event_id), Filters())
    if found is None:
        raise click.ClickException(f"the log has no entry {event_id!r}; it may have been pruned")
    try:
        text = raw.decode(json.detect_encoding(raw), "surrogatepass")
    except UnicodeDecodeError:
        raise click.ClickException("the file is neither UTF-8 nor UTF-16 text") from None
    how = how_it_matches(found[0], text, runtime.keys)
    if how is None:
        click.echo(f"This is not the reply that {event_id} scored.")
        raise SystemExit(1)
    click.echo(f"This is the reply that {event_id} scored, {how}.")
