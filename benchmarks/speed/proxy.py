"""What the example gateway adds to a direct call, scoring included, against LiteLLM's proxy."""

import json
import os
import socket
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.servers import Reaper, Server

from .host import HEADERS, send_all
from .table import print_row
from .traffic import MODEL, as_bodies

CALLS_A_TURN = 20
_START_PATIENCE = 60
_KEY = HEADERS["Authorization"].removeprefix("Bearer ")
# It would otherwise fetch its price list and other files, and report its use.
_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "LITELLM_TELEMETRY": "False",
    "AWS_EC2_METADATA_DISABLED": "true",
    "LITELLM_LOG": "ERROR",
}


@contextmanager
def _litellm(program, upstream_url, folder, first_body):
    model = {"model": f"openai/{MODEL}", "api_base": f"{upstream_url}/v1", "api_key": "dummy"}
    config = {
        "model_list": [{"model_name": MODEL, "litellm_params": model}],
        "litellm_settings": {"telemetry": False},
        "general_settings": {"master_key": _KEY},
    }
    Path(folder, "litellm.yaml").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(port)]
    environment = {"PATH": os.environ["PATH"], "HOME": folder, **_OFFLINE}
    url, quiet = f"http://127.0.0.1:{port}", subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=quiet, stderr=quiet, start_new_session=True
    ) as proxy:
        reaper = Reaper(proxy.pid)
        try:
            _wait_until_up(proxy, url, first_body)
            yield url
        finally:
            proxy.kill()
            reaper.dismiss()


def _wait_until_up(proxy, url, body):
    give_up = time.monotonic() + _START_PATIENCE
    while proxy.poll() is None and time.monotonic() < give_up:
        try:
            send_all(url, [body])
            return
        except ConnectionError:
            time.sleep(0.5)
    raise RuntimeError("LiteLLM's proxy did not start")


def against_litellm(traffic, program):
    if program is None:
        raise RuntimeError("--litellm was not given")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        threads = ("gunicorn", "--threads=4", "--keep-alive=600")
        upstream = stack.enter_context(
            Server(f"benchmarks.speed.host:create_app(None, {folder!r})", *threads)
        )
        settings = {
            "UPSTREAM_URL": upstream.url,
            "GATEWAY_API_KEYS": f"{_KEY}:acme",
            "SECRET_KEY": "a secret key for the benchmark, long enough for HS256",
            "DATABASE_URL": f"sqlite:///{folder}/gateway.db",
            "OUTPUT_QUALITY_STATE_DIR": folder,
            "OUTPUT_SCORING_TIMEOUT_MS": "60000",
        }
        ours = stack.enter_context(
            Server("example_app.gateway:create_app()", *threads, env=settings)
        )
        bodies = as_bodies(traffic.rag)
        theirs = stack.enter_context(_litellm(program.absolute(), upstream.url, folder, bodies[0]))
        latencies = {url: [] for url in (upstream.url, ours.url, theirs)}
        for start in range(0, len(bodies), CALLS_A_TURN):  # the first turn only warms up
            for url, its_latencies in latencies.items():
                timings = send_all(url, bodies[start : start + CALLS_A_TURN])
                its_latencies += [timing.seconds for timing in timings if start]
    direct, through_ours, through_theirs = map(statistics.median, latencies.values())
    what = "What the example gateway adds to a direct call, against LiteLLM's proxy"
    print_row(what, through_ours - direct, through_theirs - direct, "0.5×")
