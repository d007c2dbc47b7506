"""`output-quality serve-nli`."""

import socket

import click

from . import DEFAULT_MODEL, PRECISIONS, UnusableModel
from .app import MAX_BODY_BYTES, create_app


@click.command("serve-nli", context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="The service has no login: keep it private.")
@click.option("--port", default=8080, type=click.IntRange(0, 65535), help="0 picks a free one.")
@click.option("--model", default=DEFAULT_MODEL, help="A Hugging Face model name, or a folder.")
@click.option("--precision", default="auto", type=click.Choice(PRECISIONS))
@click.option("--threads", type=click.IntRange(1), help="CPU threads.  [default: one a core]")
def serve_nli(host: str, port: int, model: str, precision: str, threads: int | None) -> None:
    """Serve a DeBERTa model for DLP_DEBERTA_VALIDATOR_URL."""
    # Try the port before a long download, but let callers be refused, not kept waiting, until then.
    _listen(host, port).close()
    try:
        import torch
        import waitress

        from .engine import NliEngine
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"serve-nli needs the nli extra ({error.name} is not installed). "
            'In a clone of the project, run: pip install ".[nli]"'
        ) from error
    if threads:
        torch.set_num_threads(threads)
    click.echo(f"Loading {model}", err=True)
    try:
        engine = NliEngine(model, precision=precision)
    except UnusableModel as error:
        raise click.BadParameter(str(error), param_hint="--model") from error
    engine.judge([("The first call is slow.", "It is made here.")])

    listener = _listen(host, port)
    server = waitress.create_server(
        create_app(engine),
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
    server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise click.ClickException(
            f"cannot listen: {error.strerror}. Choose another --host or --port."
        ) from error
