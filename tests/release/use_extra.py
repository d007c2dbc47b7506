"""`python -m tests.release.use_extra EXTRA PYTHON` uses an extra once, in that Python.

`.ci/extras` runs it for an environment that has nothing else installed.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import requests

from tests.support.database_servers import MariaDB, PostgreSQL
from tests.support.gateway import SECRET_KEY
from tests.support.servers import ROOT
from tests.support.webhook_receiver import WebhookReceiver

HOST = """
import sys, time
from flask import Flask, request
from flask_output_quality import OutputQuality

app = Flask("host")
app.config.from_prefixed_env()
quality = OutputQuality(app)

@app.post("/v1/chat/completions")
def chat():
    message = {"role": "assistant", "content": "The depot opens at 9, and parcels cost $30."}
    return {"model": "m", "choices": [{"message": message, "finish_reason": "stop"}]}

def command(*arguments):
    done = app.test_cli_runner().invoke(args=["output-quality", *arguments])
    assert done.exit_code == 0, done.output
    return done.stdout.strip()

client = app.test_client()
prompt = "The depot opens at 7, and a parcel costs $12. Going by this, when does it open?"
client.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": prompt}]})
admin = {"Authorization": f"Bearer {command('token')}"}
with app.app_context():
    quality.flush()
report = client.get("/api/v1/admin/quality/metrics", headers=admin).json
assert report["overall"]["avg_hallucination"] < 0.3, report
for route in sys.argv[1:]:
    method, path = route.split()
    reply = client.open(f"/api/v1/admin/quality/{path}", method=method, headers=admin)
    assert reply.status_code < 300, reply.text
    time.sleep(2 * (method == "POST"))  # for the thread that sends it
command("verify"), command("doctor")
assert not app.extensions["output_quality"].shield.counts
"""


def run(*command, cwd, **settings):
    environment = os.environ | {"PYTHONPATH": ""} | settings
    subprocess.run(command, cwd=cwd, env=environment, check=True, timeout=600)


def host_an_app(python, folder, *routes, **settings):
    settings |= {"FLASK_SECRET_KEY": SECRET_KEY, "OUTPUT_SCORING_ENABLED": "true"}
    run(python, "-c", HOST, *routes, cwd=folder, OUTPUT_SCORING_TIMEOUT_MS="60000", **settings)


def ask_the_service(python, folder, model, *options):
    command = [Path(python).with_name("output-quality"), "serve-nli", "--port", "0"]
    command += ["--model", model, *options]
    environment = os.environ | {"PYTHONPATH": ""}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as service:
        try:
            url = re.search(r"http://[\d.:]+", service.stdout.readline().decode())[0]
            pair = {"premise": "The museum is closed.", "hypothesis": "The museum is open."}
            return requests.post(f"{url}/nli", json=pair, timeout=60).json()
        finally:
            service.terminate()


def use(extra, python, folder, stack):
    if extra == "base":
        host_an_app(python, folder)
    elif extra == "prometheus":
        host_an_app(python, folder, "GET prometheus")
    elif extra == "otel":
        host_an_app(python, folder, OUTPUT_QUALITY_OTEL="true")
    elif extra in ("postgresql", "mysql"):
        server = stack.enter_context(PostgreSQL() if extra == "postgresql" else MariaDB())
        host_an_app(python, folder, OUTPUT_QUALITY_DATABASE_URI=server.new_database())
    elif extra == "apprise":
        receiver = stack.enter_context(WebhookReceiver())
        receivers = [{"url": receiver.url.replace("http", "json"), "format": "apprise"}]
        host_an_app(
            python, folder, "POST alerts/test", OUTPUT_QUALITY_WEBHOOKS=json.dumps(receivers)
        )
        assert receiver.deliveries
    elif extra == "demo":
        run(python, "-m", "example_app.demo", "--once", "--port", "0", cwd=ROOT)
    else:
        from flask_output_quality.nli_server.store import exported
        from tests.nli.test_real_model import MODEL, save_tiny_model

        if extra == "nli-serve":
            assert ask_the_service(python, folder, exported(MODEL))["contradiction"] > 0.9
        else:
            model = save_tiny_model(folder / "model", "deberta-v2")
            assert "entailment" in ask_the_service(python, folder, model, "--exports", "exports")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        use(*sys.argv[1:], Path(scratch), servers)
