import os

import pytest
from flask import Flask

from flask_output_quality import OutputQuality
from flask_output_quality.settings.table import OPTIONS, TUNABLES
from tests.support.database_servers import MariaDB, PostgreSQL
from tests.support.gateway import SECRET_KEY, Gateway, echo_chat
from tests.support.webhook_receiver import WebhookReceiver

for name in (*OPTIONS, *TUNABLES):
    os.environ.pop(name.upper(), None)


@pytest.fixture
def make_gateway(tmp_path):
    """`make_gateway(before=None, chat=True, **config)`; `before(app)` runs ahead of `init_app`.

    Gateways of one test share a state folder, as the workers of one host do. An internal error
    that the test has not taken with `internal_errors()` fails it.
    """
    made = []

    def make(before=None, chat=True, **config):
        app = Flask("host", instance_path=str(tmp_path / "instance"))
        app.config.update(
            SECRET_KEY=SECRET_KEY,
            OUTPUT_SCORING_ENABLED=True,
            OUTPUT_SCORING_PROFILE="standard",  # the quick one; None gives the default
            OUTPUT_SCORING_TIMEOUT_MS=30_000,
            OUTPUT_QUALITY_ALERT_CRON="",
            OUTPUT_QUALITY_PRUNE_CRON="",
        )
        app.config.update(config)
        if chat:
            app.post("/v1/chat/completions")(echo_chat)
        if before:
            before(app)
        made.append(Gateway(app, OutputQuality(app)))
        return made[-1]

    yield make
    for gateway in made:
        gateway.quality.close()
    assert [errors for gateway in made if (errors := gateway.internal_errors())] == []


@pytest.fixture
def gateway(make_gateway):
    return make_gateway()


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with MariaDB() as server:
        yield server


@pytest.fixture(
    params=[
        "sqlite",
        *(pytest.param(server, marks=pytest.mark.slow) for server in ("postgresql", "mariadb")),
    ]
)
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/audit.sqlite3"
    return request.getfixturevalue(request.param).new_database()


@pytest.fixture
def on_each_database(database_url, make_gateway):
    """Like `make_gateway`, once for each kind of database."""
    return lambda **config: make_gateway(OUTPUT_QUALITY_DATABASE_URI=database_url, **config)


@pytest.fixture
def receiver():
    with WebhookReceiver() as started:
        yield started
