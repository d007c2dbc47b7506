"""Runs the example gateway on sample traffic, and shows what the extension makes of it.

    python -m example_app.demo [--once] [--port N] [--days N]

Everything is kept in a temporary folder, which is removed at the end.
"""

import base64
import json
import logging
import os
import queue
import secrets
import shlex
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import click
import requests
from flask import Flask
from flask_jwt_extended import create_access_token
from tqdm import tqdm
from waitress.server import create_server

from . import demo_receiver, gateway, live_traffic, sample_traffic
from .sample_texts import ORGANISATIONS

DEFAULT_PORT = 8000
NOTICE = "Sample data: the organisations and models are invented, and the replies are scripted."
REGRESSION = "quality.regression_detected"
_OUR_VARIABLES = ("OUTPUT_", "QUALITY_", "DLP_", "UPSTREAM_", "FALLBACK_", "GATEWAY_", "JWT_")


@click.command(help=__doc__.splitlines()[0])
@click.option("--once", is_flag=True, help="Exit after the report.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"By default {DEFAULT_PORT}, if free.")
@click.option("--days", type=click.IntRange(3, 60), default=14, help="Days of sample traffic.")
def main(once: bool, port: int | None, days: int) -> None:
    # Settings meant for a real gateway must not send sample data to its database or upstream.
    for name in [name for name in os.environ if name.startswith(_OUR_VARIABLES)]:
        del os.environ[name]
    os.environ["no_proxy"] = "127.0.0.1"
    # SIGINT too, because a shell's background job inherits it as ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    # Neither the busy server nor the scripted upstream is news here.
    for logger in ("waitress.queue", gateway.__name__):
        logging.getLogger(logger).setLevel(logging.ERROR)

    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(_listen(port))
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="output-quality-demo-"))
        received: queue.Queue[dict[str, Any]] = queue.Queue()
        secret = "whsec_" + base64.b64encode(secrets.token_bytes(24)).decode()
        receiver = demo_receiver.create_app(secret, received.put)
        webhook_url = stack.enter_context(_serving(receiver, _listen(0)))
        app = gateway.create_app(_settings(folder, webhook_url, secret))
        stack.callback(gateway.quality.close)

        with app.app_context():
            keys = {org_id: gateway.issue_key(org_id) for org_id in ORGANISATIONS}
            token = create_access_token("demo", False, timedelta(days=7), {"role": "quality_admin"})
            _record_history(app, days)
        url = stack.enter_context(_serving(app, listener))
        sent = live_traffic.send(url, keys)
        click.echo(f"Sent {sent} calls through the gateway over HTTP: chats, streams and an agent.")

        def admin(path: str) -> Any:
            headers = {"Authorization": f"Bearer {token}"}
            response = requests.get(f"{url}/api/v1/admin/{path}", headers=headers, timeout=120)
            response.raise_for_status()
            return response.json()

        _print_ranking(admin("quality/model-comparison?period=week&rank_by=good_share")["models"])
        _print_alert(received)
        _print_chain(admin("audit/verify"))
        if not once:
            _print_next_steps(url, token, keys["tidewater-rail"])
            while True:
                time.sleep(3600)


def _settings(folder: str, webhook_url: str, webhook_secret: str) -> dict[str, Any]:
    return {
        "SECRET_KEY": secrets.token_urlsafe(32),
        "SQLALCHEMY_DATABASE_URI": f"sqlite:///{folder}/gateway.db",
        "OUTPUT_QUALITY_STATE_DIR": f"{folder}/state",
        "OUTPUT_QUALITY_STORE_CONTENT": "all",
        "OUTPUT_QUALITY_DASHBOARD_NOTICE": NOTICE,
        "OUTPUT_QUALITY_WEBHOOK_URL": webhook_url,
        "OUTPUT_QUALITY_WEBHOOK_SECRET": webhook_secret,
        "OUTPUT_QUALITY_PRICES": sample_traffic.PRICES,
        "QUALITY_ALERT_THRESHOLD_HALLUCINATION": 0.5,
        "QUALITY_ALERT_THRESHOLD_RELEVANCE": 0.5,
        "QUALITY_ALERT_THRESHOLD_TOXICITY": 0.5,
        "QUALITY_ALERT_THRESHOLD_GROUNDEDNESS": 0.5,
        "QUALITY_ALERT_BAD_SHARE": 0.4,
        # Every day has some bad reply, and an alert for each would bury the one that matters.
        "QUALITY_ALERT_ON_SINGLE_RESPONSE": False,
    }


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise click.ClickException(f"port {port} is not free: choose another") from error


@contextmanager
def _serving(app: Flask, listener: socket.socket) -> Iterator[str]:
    server = create_server(app, sockets=[listener], threads=8)
    threading.Thread(target=server.run, daemon=True).start()
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    server.task_dispatcher.shutdown()


def _record_history(app: Flask, days: int) -> None:
    now = datetime.now(UTC)
    calls = list(sample_traffic.history(now, days))
    click.echo(f"Scoring {len(calls):,} sample calls from the last {days} days...")
    for call in tqdm(calls, unit=" calls", leave=False, disable=None):
        gateway.quality.record(**call)
    gateway.quality.flush(120)
    app.extensions["output_quality"].services.alerting.monitor.run_daily(now=now)


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def _print_ranking(models: list[dict[str, Any]]) -> None:
    _heading("Models by their share of good calls, last 7 days (sample data)")
    click.echo(f"  #  {'model':<18}{'good':<7}{'95% interval':<16}calls")
    for model in models:
        low, high = model["good_share_interval"]
        click.echo(
            f"  {model['rank']:<3}{model['model_id']:<18}{model['good_share']:<7.1%}"
            f"{low:.1%} to {high:<6.1%} {model['calls']:>5,}"
        )


def _print_alert(received: queue.Queue[dict[str, Any]]) -> None:
    wanted = {"group_value": sample_traffic.DECLINING_MODEL, "metric": "hallucination"}
    try:
        event = received.get(timeout=30)
        while event["type"] != REGRESSION or not wanted.items() <= event["data"].items():
            event = received.get(timeout=30)
    except queue.Empty:
        raise click.ClickException("no webhook reported the model that got worse") from None
    data = event["data"]
    _heading("Alert: webhook received, signature verified")
    click.echo(
        f"  {event['type']}: since {data['since'][:10]}, {data['group_value']} fell to"
        f" {data['current_value']:.3f} on {data['metric']}, from {data['baseline_value']:.3f}."
    )


def _print_chain(verification: dict[str, Any]) -> None:
    if not verification["valid"]:
        raise click.ClickException(f"the audit chain is not valid: {verification['message']}")
    _heading("Audit chain")
    click.echo(f"  Valid: {verification['entries']:,} entries verified.")


def _print_next_steps(url: str, token: str, api_key: str) -> None:
    admin = 'curl -H "Authorization: Bearer $TOKEN"'
    call = live_traffic.chat(
        "scripted-reckless", "A bicycle costs 8 pounds.", "What does a bicycle cost?"
    )
    _heading("Try it from another terminal")
    click.echo(
        f"  TOKEN={token}\n"
        f"  {admin} '{url}/api/v1/admin/quality/metrics?period=week&group_by=model'\n"
        f"  {admin} '{url}/api/v1/admin/quality/incidents?period=week'\n"
        f"  curl {url}/v1/chat/completions -H 'Authorization: Bearer {api_key}' \\\n"
        f"    -H 'Content-Type: application/json' -d {shlex.quote(json.dumps(call))}"
    )
    _heading("Export a flagged conversation's cases from the dashboard, and replay them")
    for model in (sample_traffic.DECLINING_MODEL, "scripted-careful"):
        click.echo(
            f"  output-quality replay cases.jsonl --url {url}/v1 --model {model} \\\n"
            f"    --api-key {api_key}"
        )
    _heading(f"Dashboard: {url}/admin/quality/")
    click.echo("Look for a model that errs on refunds, one that loops, an outage and a bad prompt.")
    click.echo(f"Sign in with this token:\n\n{token}\n\nPress Ctrl-C to stop.")


if __name__ == "__main__":
    main()
