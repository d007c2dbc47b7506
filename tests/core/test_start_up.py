"""What is slow to load stays out of `flask` commands, and out of a server's first request."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory

from flask_output_quality.storage import migrate
from tests.support.servers import ROOT

HEAVY = {"alembic", "babel", "genai_prices", "jsonschema_rs", "numpy", "rapidfuzz", "requests"}

HOST = """
import json, sys
from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from flask_output_quality import OutputQuality
from tests.support.gateway import SECRET_KEY, chat_request, echo_chat

app = Flask(__name__)
app.config.update(SECRET_KEY=SECRET_KEY, SQLALCHEMY_DATABASE_URI="sqlite:///host.db")
app.config.update(OUTPUT_SCORING_ENABLED=True, OUTPUT_SCORING_TIMEOUT_MS=60_000)
app.post("/v1/chat/completions")(echo_chat)
db = SQLAlchemy(app)
quality = OutputQuality(app)
quality.redactor(str.upper)

def packages():
    return {name.partition(".")[0] for name in list(sys.modules)}

@app.cli.command("packages")
def print_packages():
    app.extensions["output_quality"].catch_up()
    print(json.dumps(list(packages())))

@app.cli.command("compare")
def print_tables_to_drop():
    from alembic.autogenerate import compare_metadata
    from alembic.migration import MigrationContext
    with db.engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE old (id INTEGER)")
        changes = compare_metadata(MigrationContext.configure(connection), db.metadata)
    print(json.dumps([change[1].name for change in changes]))

if __name__ == "__main__":
    client, before = app.test_client(), packages()
    client.post("/v1/chat/completions", json=chat_request(reply="It opens at 9, you idiot."))
    print(json.dumps(list(packages() - before)))
"""


@pytest.fixture
def run_host(tmp_path):
    (tmp_path / "host.py").write_text(HOST)

    def run(*arguments, **settings):
        environment = os.environ | {"PYTHONPATH": str(ROOT), "FLASK_APP": "host"} | settings
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().splitlines()[-1]

    return run


@pytest.mark.slow
def test_a_command_loads_nothing_heavy_and_a_late_alembic_still_spares_our_tables(run_host):
    run_host("-m", "flask", "output-quality", "upgrade")
    loaded = run_host("-m", "flask", "packages", OUTPUT_SCORING_PROFILE="calibrated")

    assert not HEAVY & set(json.loads(loaded))
    assert json.loads(run_host("-m", "flask", "compare")) == ["old"]


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["standard", "calibrated"])
def test_a_servers_first_request_loads_nothing_heavy(run_host, receiver, profile):
    loaded = run_host(
        "host.py",
        OUTPUT_SCORING_PROFILE=profile,
        OUTPUT_QUALITY_STORE_CONTENT="all",
        OUTPUT_QUALITY_WEBHOOK_URL=receiver.url,
        OUTPUT_QUALITY_WEBHOOK_FORMAT="slack",
    )

    assert not HEAVY & set(json.loads(loaded))


def test_the_names_of_the_migrations_files_give_alembics_own_order():
    scripts = ScriptDirectory(str(Path(migrate.__file__).with_name("migrations")))

    assert migrate._revisions() == [script.revision for script in scripts.walk_revisions()]
