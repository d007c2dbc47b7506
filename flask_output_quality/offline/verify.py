"""`output-quality verify`: an auditor's check of an export, with no app and no secret."""

import io
import json
import os
import re
from pathlib import Path
from typing import IO

import click

from flask_output_quality._util.plural import counted, entries
from flask_output_quality.audit.checkpoint import MAX_CHECKPOINT_BYTES, Checkpoint
from flask_output_quality.audit.export import read_export
from flask_output_quality.audit.public_proof import PublicVerification, verify_publicly
from flask_output_quality.errors import OutputQualityError


def _public_keys(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> set[str]:
    keys: list[str] = []
    for value in given:
        if os.path.exists(value):
            try:
                raw = Path(value).read_bytes()
            except OSError as error:
                raise click.BadParameter(f"{value} cannot be read: {error.strerror}.") from None
            value = raw.decode(json.detect_encoding(raw), errors="replace")
        keys += value.lower().split()
    if not keys or not all(re.fullmatch("[0-9a-f]{64}", key) for key in keys):
        raise click.BadParameter(
            "it must be the 64 hex digits that `flask output-quality public-key` prints,"
            " or a file that holds them."
        )
    return set(keys)


@click.command()
@click.argument("file", type=click.File(encoding="utf-8-sig", errors="replace"))
@click.option(
    "--checkpoint",
    "checkpoints",
    type=click.File("rb"),
    required=True,
    multiple=True,
    help="What `flask output-quality checkpoint` printed. May be repeated.",
)
@click.option(
    "--public-key",
    "public_keys",
    metavar="KEY_OR_FILE",
    required=True,
    multiple=True,
    callback=_public_keys,
    help="What `flask output-quality public-key` printed. May be repeated.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the finding as JSON.")
def verify(
    file: io.TextIOBase, checkpoints: tuple[IO[bytes], ...], public_keys: set[str], as_json: bool
) -> None:
    """Prove an exported audit log up to a checkpoint. Exits with 1 unless it is valid."""
    try:
        signed = [
            Checkpoint.read_with_public_keys(checkpoint.read(MAX_CHECKPOINT_BYTES), public_keys)
            for checkpoint in checkpoints
        ]
        finding = verify_publicly(read_export(file), signed)
    except OutputQualityError as error:
        raise click.ClickException(str(error)) from error
    click.echo(json.dumps(finding.as_dict()) if as_json else _in_words(finding))
    if not finding.valid:
        raise SystemExit(1)


def _in_words(finding: PublicVerification) -> str:
    if not finding.valid:
        return f"The audit log does not verify: {finding.message}."
    proven = entries(finding.entries - finding.entries_not_covered)
    words = f"The audit log is valid up to entry {finding.proven_through}: {proven}."
    if later := finding.entries_not_covered:
        words += f" {counted(later, 'entry is', 'entries are')} newer than the checkpoint"
        words += ", and not proven."
    return words
