"""Sends calls through gunicorn while faults, kills and outages strike at random. Linux only.

python -m benchmarks.soak [--calls N] [--minutes N] [--set-up postgresql|sqlite] [--seed N]

It exits with 1 if a reply was changed or failed, an entry was doubled or is missing with no
account of it, an admin route gave a 500, or the chain does not verify.
"""

import argparse
import json
import math
import os
import random
import re
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sa
from flask import Flask
from flask_sqlalchemy import SQLAlchemy

from flask_output_quality import AuditEntry, OutputQuality
from tests.support.database_servers import PostgreSQL
from tests.support.gateway import SECRET_KEY, Gateway
from tests.support.relay import Relay
from tests.support.servers import Server

from .faults import Saboteur, postgresql_faults, sqlite_faults
from .traffic import Traffic

WORKERS, THREADS = 3, 4
# A reply that left this shortly before its worker was killed may not have had its entry yet.
LAST_MOMENTS = 2.0
# The longest that the writer may need to give up a silent connection and empty the spool.
CATCHING_UP = 35.0
# A stranded session may hold the chain's head for a minute, and then the writer must catch up.
LONGEST_BACKLOG = 150.0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop calling after this")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--set-up",
        choices=("postgresql", "sqlite"),
        default="postgresql",
        help="PostgreSQL with threaded workers, or the host's SQLite file with gevent workers",
    )
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if arguments.set_up == "postgresql":
            database = stack.enter_context(PostgreSQL())
            url = database.new_database()
            relay = stack.enter_context(Relay(url))
            faults = postgresql_faults(database, relay, url)
            hosts_url, workers = relay.url, ("--threads", str(THREADS))
        else:
            url = hosts_url = f"sqlite:///{folder}/host.db"
            faults, workers = sqlite_faults(folder / "host.db"), ("-k", "gevent")
        auditor = new_auditor(url, folder / "auditor")
        stack.callback(auditor.quality.close)
        traffic, saboteur = soak(arguments, hosts_url, workers, faults, folder / "state", auditor)
        failures = report(traffic, saboteur, auditor)
    print("FAILED: " + ", ".join(failures) if failures else "Passed.")
    raise SystemExit(bool(failures))


def new_auditor(url, folder):
    """It has a state folder of its own, so it sees only what the workers have written."""
    app = Flask("auditor", instance_path=str(folder))
    app.config.update(
        SECRET_KEY=SECRET_KEY,
        SQLALCHEMY_DATABASE_URI=url,
        OUTPUT_SCORING_ENABLED=True,
        OUTPUT_QUALITY_ALERT_CRON="",
    )
    SQLAlchemy(app)
    auditor = Gateway(app, OutputQuality(app))
    auditor.runtime.database.upgrade()
    return auditor


def soak(arguments, url, workers, database_faults, state_folder, auditor):
    settings = {"SQLALCHEMY_DATABASE_URI": url, "OUTPUT_QUALITY_STATE_DIR": str(state_folder)}
    # Root could write to a read-only folder.
    launcher = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    options = ("-w", str(WORKERS), "--keep-alive", "600", *workers)
    target = "benchmarks.soak.host:create_app()"
    with Server(target, "gunicorn", *options, env=settings, launcher=launcher) as server:
        traffic = Traffic(
            server.url, arguments.calls, 60 * arguments.minutes, burst=WORKERS * THREADS
        )
        chance = random.Random(arguments.seed)
        saboteur = Saboteur(chance, server.process.pid, state_folder, database_faults)
        with ThreadPoolExecutor(1) as pool:
            sabotage = pool.submit(saboteur.strike_during, traffic)
            traffic.run()
        sabotage.result()
        wait_for_the_writers(traffic, saboteur.kills, auditor)
        server.stop()
        contained = Counter(re.findall(r"(\w+ in .+?) \(\d+ so far\)", server.output()))
        print("Internal errors that the workers logged:", dict(contained) or "none")
    return traffic, saboteur


def wait_for_the_writers(traffic, kills, auditor):
    """Until the spool is empty, and the log has the calls of every worker that is still alive."""
    due = {str(c.number) for c in traffic.calls if c.result == "same" and c.worker not in kills}
    give_up = time.monotonic() + LONGEST_BACKLOG
    while time.monotonic() < give_up:
        if traffic.is_spool_empty():
            with auditor.app.app_context(), auditor.quality.session() as session:
                if due <= set(session.scalars(sa.select(AuditEntry.request_id))):
                    return
        time.sleep(2)


def report(traffic, saboteur, auditor):
    """Prints the figures, and returns the names of those that should have been 0."""
    logged, skipped, counted_lost = read_log(auditor)
    kills, calls = saboteur.kills, traffic.calls
    answered = [call for call in calls if call.result == "same"]
    missing = Counter(limit_for(c, saboteur) for c in answered if not logged[c.number])
    by_a_kill = sum(call.result == "cut off" and was_killed(call, kills) for call in calls)
    changed = sum(call.result == "changed" for call in calls)
    must_be_zero = {
        "replies changed": changed,
        "replies failed": len(calls) - len(answered) - changed - by_a_kill,
        "entries doubled": sum(count > 1 for count in logged.values()),
        "entries missing with no account": max(0, missing.pop(None, 0) - counted_lost),
        "admin requests that gave a 500": traffic.scrapes[500],
        "faults in the chain": int(not auditor.verify()["valid"]),
    }
    faults = Counter(f for e in saboteur.episodes for f in (e.database_fault, e.folder_fault) if f)
    print(f"Faults: {dict(faults)}")
    print(f"Skipped: {dict(skipped)}. Admin requests by status: {dict(traffic.scrapes)}\n")
    figures = {
        "calls": len(calls),
        "seconds": round(calls[-1].ended - calls[0].began),
        "faults injected": faults.total(),
        "workers killed": len(kills),
        "calls cut off because their worker was killed": by_a_kill,
        "admin requests": traffic.scrapes.total(),
        "entries counted as lost in the chain": counted_lost,
        **{f"entries missing: {limit}": count for limit, count in sorted(missing.items())},
        **must_be_zero,
    }
    print("| | |\n|---|--:|")
    for name, count in figures.items():
        print(f"| {name.capitalize()} | {count:,} |")
    print_reply_times(answered, saboteur.episodes)
    return [name for name, count in must_be_zero.items() if count]


def read_log(auditor):
    logged, skipped, lost = Counter(), Counter(), 0
    for line in auditor.call("/audit/export").iter_encoded():
        for entry in map(json.loads, line.splitlines()):
            metadata = entry["extra_metadata"]
            if entry["event_type"] == "audit.entries_lost":
                lost += metadata["count"]
            elif entry["event_type"] == "llm.response":
                logged[int(metadata["quality"]["request_id"])] += 1
                if "scoring_skipped" in metadata:
                    skipped[metadata["scoring_skipped"]] += 1
    return logged, skipped, lost


def was_killed(call, kills):
    """Whether the worker that held this call's connection was killed."""
    if call.worker:
        return call.worker in kills
    return any(call.connected - LAST_MOMENTS <= moment <= call.ended for moment in kills.values())


def limit_for(call, saboteur):
    """Which of the limits in docs/production.md covers a missing entry, if any does."""
    killed = saboteur.kills.get(call.worker)
    if killed is None:
        return None
    if killed - call.ended < LAST_MOMENTS and call.is_stream:
        return "a stream, and its worker was killed before scoring it"
    for episode in saboteur.episodes:
        while_it_waited = episode.began - CATCHING_UP <= call.ended <= episode.ended
        if episode.folder_fault and while_it_waited and killed <= episode.ended + CATCHING_UP:
            return "the state folder failed, and its worker was killed too"
    if killed - call.ended < LAST_MOMENTS and call.ended - call.began > 0.5:
        return "past the time budget, and its worker was killed before logging it"
    return None


def print_reply_times(answered, episodes):
    times, first_reply = defaultdict(list), {}
    for call in answered:
        episode = next((e for e in episodes if e.began <= call.began <= e.ended), None)
        during = (episode.database_fault or "other faults") if episode else "no fault"
        if call.began < first_reply.setdefault(call.worker, call.ended):
            during = "a new worker's first calls"
        times[during].append(1000 * (call.ended - call.began))
    print("\n| A chat call, during | Calls | Median ms | 99th percentile ms | Longest ms |")
    print("|---|--:|--:|--:|--:|")
    for during, taken in sorted(times.items()):
        taken.sort()
        figures = (taken[len(taken) // 2], taken[len(taken) * 99 // 100], taken[-1])
        cells = (f"{figure:,.0f}" for figure in (len(taken), *figures))
        print(f"| {during.capitalize()} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
