"""The `output-quality` script: the commands that need no app."""

import gzip
import io
import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import click
from tqdm import tqdm

from flask_output_quality._util.plural import counted
from flask_output_quality.nli_server.command import export_nli, serve_nli
from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.scoring.nli_client import NliClient
from flask_output_quality.scoring.result import PROFILES
from flask_output_quality.scoring.scorer import DEFAULT_PROFILE

from .columns import BadRow, Columns
from .compare import ComparedFile, comparison, comparison_as_text
from .endpoint import Endpoint
from .evaluation import Evaluation, as_text
from .output import write_csv, write_json_lines
from .records import UnreadableFile
from .replay import Case, Replay, replay_as_text, send
from .run import PROBLEMS_SHOWN, Run, format_of
from .verify import verify


@click.group(context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
@click.version_option(package_name="flask-output-quality")
def main() -> None:
    """Score, evaluate, compare and replay LLM replies, verify an export, or serve an NLI model."""


main.add_command(serve_nli)
main.add_command(export_nli)
main.add_command(verify)


def _text_encoding(context: click.Context, option: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is unknown. Try utf-8, cp1252 or utf-16.") from None
    return name


def _a_number(context: click.Context, option: click.Parameter, value: float) -> float:
    if math.isnan(value):
        raise click.BadParameter("nan is not from 0 to 1.")
    return value


_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_threshold_option = click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=0.3,
    callback=_a_number,
    help="Flags scores below.",
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")


def _options(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda inner, option: option(inner), options[::-1], command)


_run_options = _options(
    click.option("--profile", type=click.Choice(PROFILES), default=DEFAULT_PROFILE),
    click.option("--deberta-url", metavar="URL", help="An NLI service, such as serve-nli."),
    click.option("--deberta-timeout", default=30.0, help="Seconds of NLI for each reply."),
    click.option("--encoding", default="utf-8-sig", callback=_text_encoding, help="Of FILE."),
    click.option("--progress/--no-progress", default=None, help="Default: on a terminal."),
)
_file_options = _options(
    _run_options,
    click.option(
        "--jobs",
        type=click.IntRange(1, 61),  # the most that Windows allows
        help="Processes, of about 150 MB each. Default: one for each core, up to 16.",
    ),
    click.option("--prompt-column", metavar="NAME", help="Default: prompt. '' for none."),
    click.option("--response-column", metavar="NAME", help="Default: response."),
    click.option("--context-column", metavar="NAME", help="Default: context, if there."),
    click.option("--question-column", metavar="NAME", help="Default: question, if there."),
)


@main.command()
@click.argument("file", type=_FILE)
@_file_options
@click.option("-o", "--output", type=click.Path(dir_okay=False, allow_dash=True), default="-")
@click.option("--to", type=click.Choice(["jsonl", "csv"]), help="Default: by --output, else jsonl.")
def score(output: str, to: str | None, **options: Any) -> None:
    """Add scores to each row of FILE.

    FILE is JSON Lines, JSON or CSV, plain or .gz, or - for standard input. Case, spaces and
    punctuation do not matter in a column's name. Up to 49 lines of titles are passed over, and a
    cell may hold 64 million characters.

    Each row gains the four scores, which are empty where they were not judged, and not_judged,
    checks, evidence, has_context, refusal, deberta_used and profile_version. A row that could not
    be scored has a scoring_error instead.

    In CSV output, the first row sets the columns, and later rows' other fields are JSON in
    other_fields. An apostrophe stands wherever a spreadsheet could begin a formula, and these
    commands drop it when they read the file again.

    The exit status is 1 if a row, the file or the NLI service could not be used, and 2 for a wrong
    option.
    """
    as_csv = (to or format_of(output)) == "csv"
    with _running(**options) as run:
        if output != "-" and os.path.exists(output) and _is_same_file(run.source, output):
            raise click.BadParameter("it would overwrite the input.", param_hint="--output")
        rows = run.rows()
        rows = chain([next(rows)], rows)  # an unreadable input leaves an earlier output as it was
        with _writing(output, as_csv) as out:
            if as_csv:
                write_csv(rows, out, "\t" if output.lower().endswith((".tsv", ".tsv.gz")) else ",")
            else:
                write_json_lines(rows, out)


@main.command()
@click.argument("file", type=_FILE)
@_file_options
@click.option(
    "--dimension",
    type=click.Choice(DIMENSIONS),
    help="Default: each row's metric, else hallucination.",
)
@_threshold_option
@click.option("--label-column", metavar="NAME", help="Default: label.")
@click.option("--labels", nargs=2, metavar="BAD GOOD", help="Default: 1 0.")
@click.option("--group-column", metavar="NAME", help="Also give AUROC for each of its values.")
@_json_option
def evaluate(
    dimension: str | None,
    threshold: float,
    labels: tuple[str, str] | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure a score against the labels in FILE, where 1 marks a bad reply.

    true and false, yes and no, and bad and good work too. A row's label counts only for its metric,
    if it has one. With --json, the first score's report is the top level, and the rest are in
    other_dimensions.

    The figures cover only the replies that could be judged. AUROC is the chance that a bad reply
    scores below a good one. The calibration error is the gap between the scores and the real share
    of good replies, over ten ranges of score. The suggested threshold has the best F1 on these same
    rows, so its figures are optimistic.

    FILE and the exit status are as for score.
    """
    if labels and labels[0].casefold() == labels[1].casefold():
        raise click.BadParameter("the two labels must differ.", param_hint="--labels")
    with _running(**options) as run:
        evaluations = _evaluations(run, dimension or "hallucination", labels)
        if not evaluations:
            return
        if dimension and dimension not in evaluations:
            others = " and ".join(sorted(evaluations))
            raise click.ClickException(f"no label is for {dimension}. The labels are for {others}.")
        shared = {"profile_version": run.scorer.profile_version, "rows_left_out": run.left_out}
        wanted = [dimension] if dimension else [name for name in DIMENSIONS if name in evaluations]
        reports = [evaluations[name].report(threshold) | shared for name in wanted]
        if as_json:
            click.echo(json.dumps(reports[0] | {"other_dimensions": reports[1:]}, indent=2))
        else:
            click.echo("\n\n".join(map(as_text, reports)))


def _evaluations(run: Run, default: str, labels: tuple[str, str] | None) -> dict[str, Evaluation]:
    """One for each score that a label is for."""

    def label_of(fields: dict[str, Any]) -> tuple[str, bool, str]:
        metric = run.columns.metric(fields) or default
        return metric, run.columns.is_bad(fields, labels), run.columns.group(fields)

    evaluations: dict[str, Evaluation] = {}
    for row in run.rows(check=label_of):
        if row.scores:
            metric, is_bad, group = label_of(row.record.fields)
            evaluations.setdefault(metric, Evaluation(metric)).add(row.scores, is_bad, group)
    return evaluations


class _BadInput(click.ClickException):
    """For `compare` and `replay`, whose exit status 1 has to mean "worse" and nothing else."""

    exit_code = 2


@main.command()
@click.argument("a", type=_FILE)
@click.argument("b", type=_FILE)
@_file_options
@_threshold_option
@_json_option
def compare(a: str, b: str, threshold: float, as_json: bool, **options: Any) -> None:
    """Say whether the replies in B are worse than those in A.

    The exit status is 0 if no harm is shown, 1 if B is worse, and 2 for input that cannot be used.

    A reply is good if it is not empty or a refusal, has no judged score below the threshold, and
    fails no check. Rows are paired by their prompt, or by their question and context. If fewer than
    90% have a partner you get a warning, since a difference may then come from the traffic. A file
    of fewer than 5 replies shows no harm.
    """
    if a == b == "-":
        raise click.UsageError("only one of A and B can be standard input.")
    files = [ComparedFile(threshold), ComparedFile(threshold)]
    for name, path, file in zip("AB", (a, b), files, strict=True):
        try:
            with _running(path, allow_empty=True, **options) as run:
                for row in run.rows():
                    if row.texts:
                        file.add(row.texts, row.scores)
        except click.ClickException as error:
            raise _BadInput(f"file {name}: {error.format_message()}") from error
    report = comparison(*files) | {"profile_version": run.scorer.profile_version}
    click.echo(json.dumps(report, indent=2) if as_json else comparison_as_text(report))
    if report["verdict"] == "worse":
        sys.exit(1)


def _web_address(context: click.Context, option: click.Parameter, url: str) -> str:
    if not url.lower().startswith(("http://", "https://")):
        raise click.BadParameter("it must begin with http:// or https://.")
    return url


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option("--url", required=True, callback=_web_address, help="OpenAI's API, up to /v1.")
@click.option("--model", metavar="NAME", help="Default: each case's own.")
@click.option("--api-key", envvar="OUTPUT_QUALITY_REPLAY_KEY", show_envvar=True)
@click.option("--concurrency", type=click.IntRange(1, 256), default=4, help="Requests at a time.")
@click.option("--retries", type=click.IntRange(0, 10), default=3, help="For each request.")
@click.option("--timeout", type=click.IntRange(1), default=120, help="Seconds for each try.")
@_threshold_option
@click.option(
    "--max-failing",
    type=click.FloatRange(0, 1),
    default=0.1,
    callback=_a_number,
    help="The share of cases that may have a fault.",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write each case's result.")
@_run_options
@_json_option
def replay(
    url: str,
    api_key: str | None,
    concurrency: int,
    retries: int,
    timeout: int,
    threshold: float,
    max_failing: float,
    as_json: bool,
    model: str | None,
    output: str | None,
    **options: Any,
) -> None:
    """Send the cases in FILE to a model again, and score its replies.

    The exit status is 0 if they pass, 1 if they are worse or too many have a fault, and 2 if a
    case or the server could not be used. The next run then sends only what is left.

    A fault is an empty reply, a failed check, or a score below the threshold that no reviewer
    overruled. The replies of an unfinished run stay in a .partial file beside the output, or else
    the input. Delete it to start afresh.
    """
    saved = Path(f"{output or options['file']}.partial")
    endpoint = Endpoint(url, api_key, concurrency, retries, timeout)
    try:
        with _running(**options) as run, closing(endpoint):
            if output and os.path.exists(output) and _is_same_file(run.source, output):
                raise click.BadParameter("it would overwrite the input.", param_hint="--output")
            cases, problems = _cases_in(run, model)
            hide_bar = None if run.progress is None else not run.progress
            problems += send(cases, endpoint, saved, hide_bar) if cases else ()
            replayed, answered = Replay(run.scorer, threshold), [c for c in cases if c.reply]
            with _writing(output if output and answered else os.devnull, False) as out:
                for case in tqdm(answered, "Scoring", unit=" cases", disable=hide_bar):
                    out.write(json.dumps(replayed.add(case)) + "\n")
    except click.ClickException as error:
        raise _BadInput(error.format_message()) from error
    except OSError as error:
        raise _BadInput(f"cannot use {error.filename or saved}: {error.strerror}") from error
    except KeyboardInterrupt:
        raise _BadInput(f"interrupted. The replies so far are kept in {saved}.") from None
    if not (problems and answered):
        saved.unlink(missing_ok=True)
    if problems:
        kept = f"{counted(len(answered), 'reply', 'replies')} kept in {saved}; run again to go on."
        raise _BadInput("\n".join([*problems[:PROBLEMS_SHOWN], *([kept] if answered else ())]))
    report = replayed.report(max_failing)
    click.echo(json.dumps(report, indent=2) if as_json else replay_as_text(report))
    sys.exit(0 if report["passed"] else 1)


def _cases_in(run: Run, model: str | None) -> tuple[list[Case], list[str]]:
    """Those that can be used, and what is wrong with the rest of the file."""
    cases, problems = [], []
    try:
        for record in run.records():
            try:
                cases.append(Case.of(record, model))
            except BadRow as error:
                problems.append(f"line {record.line}: {error}.")
    except UnreadableFile as error:
        problems.append(f"{click.format_filename(run.name)}: {error}.")
    return cases, problems if cases or problems else ["the file has no cases."]


@contextmanager
def _running(
    file: str,
    profile: str,
    deberta_url: str | None,
    deberta_timeout: float,
    encoding: str,
    progress: bool | None,
    allow_empty: bool = False,
    jobs: int | None = None,
    **columns: str | None,
) -> Iterator[Run]:
    """Set up a run. Once all that could be done is done, rows that were left out fail it."""
    if columns.get("response_column") == "":
        raise click.BadParameter("a name is needed.", param_hint="--response-column")
    named = Columns({option.removesuffix("_column"): name for option, name in columns.items()})
    with ExitStack() as stack:
        nli = None
        if deberta_url:
            nli = stack.enter_context(closing(_working_client(deberta_url, deberta_timeout)))
        source = sys.stdin.buffer if file == "-" else stack.enter_context(open(file, "rb"))
        scorer = OutputScorer(profile, nli_client=nli)
        # With a model service, its speed is the limit.
        jobs = 1 if nli else jobs or min(os.cpu_count() or 1, 16)
        run = Run(source, file, encoding, named, scorer, progress, allow_empty, jobs)
        try:
            yield run
        except UnreadableFile as error:
            where = "standard input" if file == "-" else click.format_filename(file)
            raise click.ClickException(f"{where}: {error}") from error
    if run.left_out:
        shown = f"The first {PROBLEMS_SHOWN} are" if run.left_out > PROBLEMS_SHOWN else "Each is"
        raise click.ClickException(
            f"{run.left_out:,} of {run.left_out + run.scored:,} rows could not be used. "
            f"{shown} listed above."
        )


def _working_client(url: str, timeout: float) -> NliClient:
    try:
        client = NliClient(url, timeout)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    if problem := client.probe():
        raise click.ClickException(f"{problem}. Check --deberta-url, or leave it out.")
    return client


def _is_same_file(source: BinaryIO, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(source.fileno()), os.stat(path))
    except io.UnsupportedOperation:  # not a file at all
        return False


@contextmanager
def _writing(path: str, as_csv: bool) -> Iterator[TextIO]:
    # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8-sig" if as_csv and path != "-" else "utf-8"
    opener: Callable[..., Any] = gzip.open if path.lower().endswith(".gz") else click.open_file
    try:
        with opener(path, "wb") as binary:
            text = io.TextIOWrapper(binary, encoding, "backslashreplace", "", write_through=True)
            try:
                yield text
            finally:
                text.detach()
    except BrokenPipeError:
        raise  # click ends quietly, as under `| head`
    except OSError as error:
        raise click.ClickException(f"cannot write {path}: {error.strerror}") from error
