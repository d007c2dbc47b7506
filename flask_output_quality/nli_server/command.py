"""`output-quality serve-nli` and `output-quality export-nli`."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from . import (
    DEFAULT_MODEL,
    MULTILINGUAL_MODEL,
    PRECISIONS,
    SENTENCE_MODEL,
    CannotExport,
    UnusableModel,
)
from .app import MAX_BODY_BYTES, create_app


def _model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option("--model", default=DEFAULT_MODEL, help="A Hugging Face name, or a folder."),
        click.option("--multilingual", is_flag=True, help="Add the models for other languages."),
        click.option("--precision", default="auto", type=click.Choice(PRECISIONS)),
        click.option(
            "--exports",
            type=click.Path(file_okay=False, path_type=Path),
            help="Where exported models are kept.  [default: ~/.cache/output-quality/models]",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command("export-nli", context_settings={"show_default": True})
@_model_options
def export_nli(model: str, multilingual: bool, precision: str, exports: Path | None) -> None:
    """Export the models of serve-nli, so that it can start with no torch and no network."""
    with _plain_errors():
        from .store import exported

        click.echo(exported(model, precision, exports))
        if multilingual:
            click.echo(exported(MULTILINGUAL_MODEL, precision, exports))
            click.echo(exported(SENTENCE_MODEL, precision, exports, is_nli=False))


@click.command("serve-nli", context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="The service has no login: keep it private.")
@click.option("--port", default=8080, type=click.IntRange(0, 65535), help="0 picks a free one.")
@_model_options
@click.option("--threads", type=click.IntRange(1), help="CPU threads.  [default: one a core]")
def serve_nli(
    host: str,
    port: int,
    model: str,
    multilingual: bool,
    precision: str,
    exports: Path | None,
    threads: int | None,
) -> None:
    """Serve the models for DLP_DEBERTA_VALIDATOR_URL.

    A model must be a classifier whose id2label has entailment, neutral and contradiction. The
    calibrated profile is fitted on the default model's answers; cross-encoder/nli-deberta-v3-xsmall
    is faster, but misses more small edits. A model is exported once, so delete its export to get a
    newer revision.

    The precision auto is int8 on a CPU, and float32 on a GPU. An x86 processor without VNNI gains
    less from int8. For CUDA, which is not tested, install onnxruntime-gpu in place of onnxruntime.
    """
    # Try the port before a long download, but let callers be refused, not kept waiting, until then.
    _listen(host, port).close()
    with _plain_errors():
        import waitress

        from .loading import load_models

        click.echo(f"Loading {model}. A model's first start downloads and exports it.", err=True)
        engine, offers = load_models(model, multilingual, precision, exports, threads)

    listener = _listen(host, port)
    server = waitress.create_server(
        create_app(engine, offers),
        sockets=[listener],
        # Between our limit and this one, the refusal is ours and in JSON.
        max_request_body_size=4 * MAX_BODY_BYTES,
        # Lets waitress drop a queued request whose caller has given up.
        channel_request_lookahead=1,
        # Every gateway worker keeps connections open.
        connection_limit=900,
        asyncore_use_poll=True,
    )
    address = f"[{host}]" if ":" in host else host
    url = f"http://{address}:{listener.getsockname()[1]}"
    click.echo(f"Serving on {url} ({engine.device}, {engine.precision})")
    click.echo("Give this address to the gateway as DLP_DEBERTA_VALIDATOR_URL.", err=True)
    server.run()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"this command needs the nli extra ({error.name} is not installed). "
            'In a clone of the project, run: pip install ".[nli]"'
        ) from error
    except CannotExport as error:
        raise click.ClickException(str(error)) from error
    except UnusableModel as error:
        raise click.BadParameter(str(error), param_hint="--model") from error


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise click.ClickException(
            f"cannot listen: {error.strerror}. Choose another --host or --port."
        ) from error
