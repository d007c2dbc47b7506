"""Conversations, a user's calls and causes on a month's log, and what linking costs a call.

python -m benchmarks.conversations [--entries N] [--only sqlite|postgresql|calls]
"""

import argparse
import json
import statistics
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import sqlalchemy as sa

from flask_output_quality.pipeline import entries
from flask_output_quality.storage.log.conversation_links import Linker
from flask_output_quality.storage.schema import audit_log, content
from tests.support.database_servers import PostgreSQL

from .overhead import traffic
from .overhead.host import HEADERS, PATH, create_app
from .storage import fill_a_month, gateway_on, plain_averages, timed

ROUNDS = 7
QUESTIONS = ("When will my refund arrive?", "Is my parcel late?", "How do I change my address?")


def keep_text(gateway):
    """About 1 KB for every call, which is the slowest case for causes."""
    bodies = {
        number: json.dumps({"prompt": "Some help page. " * 60, "question": question})
        for number, question in enumerate(QUESTIONS)
    }
    body = sa.case(bodies, value=audit_log.c.sequence % len(bodies))
    rows = sa.select(audit_log.c.sequence, body)
    with gateway.runtime.database.session_engine().begin() as connection:
        connection.execute(content.insert().from_select(["sequence", "body"], rows))


def medians(**ways):
    """They take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [[timed(way)[0] for way in ways.values()] for _ in range(ROUNDS)]
    return dict(zip(ways, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def print_ratios(times):
    baseline = next(iter(times.values()))
    for name, seconds in times.items():
        print(f"  {name.replace('_', ' '):<24}{seconds * 1000:>8.1f} ms{seconds / baseline:>7.2f}×")


def on_a_month(url, size):
    with gateway_on(url) as gateway:
        fill_a_month(gateway, size)
        print(f"\n{gateway.runtime.database.kind}, {size:,} entries")

        def get(path, **query):
            return partial(gateway.get, f"/quality/{path}", **query)

        entry = get("events", period="month", limit=200)()["events"][-1]
        about = entry["extra_metadata"]["quality"]
        conversation = get(f"conversations/{about['conversation_id']}")
        users_calls = get("events", user_id=about["user_digest"])
        print(f"  A conversation of {len(conversation()['calls'])} calls,", end=" ")
        print(f"and a user with {users_calls()['total']}")
        print_ratios(
            medians(
                one_entry=get(f"events/{entry['event_id']}"),
                conversation=conversation,
                users_calls=users_calls,
                worst_conversations=get("conversations", period="month", order="worst"),
            )
        )
        causes = get("causes", period="month", metric="hallucination")
        group_by = partial(plain_averages, gateway, "model_id", causes()["window"])
        print_ratios(medians(group_by=group_by, causes=causes))
        keep_text(gateway)
        assert causes()["subjects_tried"]
        print_ratios(medians(group_by=group_by, causes_with_text=causes))


def cost_of_linking(title, calls):
    """Its share of the processor time, which is steadier than a run with and one without it."""
    spent = []

    def counted(work):
        def run(*arguments):
            started = time.thread_time()
            result = work(*arguments)
            spent.append(time.thread_time() - started)
            return result

        return run

    steps = [(Linker, name) for name in ("__init__", "conversation_of", "store")]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for holder, name in [*steps, (entries, "about_the_conversation")]:
            stack.enter_context(patch.object(holder, name, counted(getattr(holder, name))))
        app = create_app("calibrated", folder, OUTPUT_SCORING_TIMEOUT_MS=60_000)
        client, quality = app.test_client(), app.extensions["quality"]
        for number in range(2):  # the first round only warms up
            spent.clear()
            bodies, started = traffic.as_bodies(calls, number), time.process_time()
            for body in bodies:
                client.post(PATH, data=body, headers=HEADERS)
            with app.app_context():
                quality.flush()
            whole = time.process_time() - started
        quality.close()
    each = sum(spent) / len(calls) * 10**6
    print(f"{title}: linking takes {each:.0f} µs, or {sum(spent) / whole:.1%} of its time.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--only", choices=("sqlite", "postgresql", "calls"))
    arguments = parser.parse_args()
    if arguments.only in (None, "sqlite"):
        with tempfile.TemporaryDirectory() as folder:
            on_a_month(f"sqlite:///{folder}/audit.sqlite3", arguments.entries)
    if arguments.only in (None, "postgresql"):
        with PostgreSQL() as server:
            on_a_month(server.new_database(), arguments.entries)
    if arguments.only in (None, "calls"):
        cost_of_linking("A call with documents", traffic.rag_calls(None))
        cost_of_linking("An agent's call", traffic.agent_calls(None))


if __name__ == "__main__":
    main()
