"""Many clients at once on gunicorn's threads, while one more asks a route that calls no model."""

import itertools
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

from tests.support.servers import Server

from . import traffic
from .host import coverage_of, create_app, send_all

ROUNDS = 3
SECONDS_A_TURN = 1.25
CLIENTS = (8, 32)
WORKERS = 2


@dataclass(frozen=True)
class Case:
    profile: str | None
    budget_ms: int = 500

    def server(self, folder):
        config = {"OUTPUT_SCORING_TIMEOUT_MS": self.budget_ms}
        settings = ", ".join(f"{name}={value!r}" for name, value in config.items())
        app = f"create_timed_app({self.profile!r}, {folder!r}, {settings})"
        options = (f"--workers={WORKERS}", "--threads=32")
        return Server(f"benchmarks.overhead.host:{app}", "gunicorn", *options)


CASES = {
    "Without the extension": Case(None),
    "`standard`": Case("standard"),
    "`calibrated`": Case("calibrated"),
    # The usual budget is never reached here, so these show what happens when one is.
    "`calibrated`, 25 ms": Case("calibrated", 25),
}
HEADING = (
    "\n| | Clients | Calls a second | A chat call, ms | Another route, ms | Skipped"
    " | Past the budget, ms |\n|---|--:|--:|--:|--:|--:|--:|"
)


@dataclass
class Measured:
    chats: list = field(default_factory=list)
    others: list = field(default_factory=list)
    seconds: float = 0.0


def _load(server, bodies, clients, measured):
    started = time.perf_counter()

    def is_running(_=None):
        return time.perf_counter() - started < SECONDS_A_TURN

    def chat(_):
        return send_all(server.url, (next(bodies) for _ in iter(is_running, False)))

    with ThreadPoolExecutor(clients) as pool:
        shares = pool.map(chat, range(clients))
        while is_running():
            measured.others += send_all(server.url, [None])
            time.sleep(0.005)
        measured.chats += itertools.chain(*shares)
    measured.seconds += time.perf_counter() - started


def _median_and_tail(milliseconds):
    tail = statistics.quantiles(milliseconds, n=100, method="inclusive")[98]
    return f"{statistics.median(milliseconds):.1f} / {tail:.0f}"


def _row(title, clients, budget_ms, measured):
    chats = measured.chats
    late = [chat.held_ms - budget_ms for chat in chats if chat.held_ms > budget_ms]
    cells = (
        title,
        str(clients),
        f"{len(chats) / measured.seconds:,.0f}",
        _median_and_tail([chat.total_ms for chat in chats]),
        _median_and_tail([other.total_ms for other in measured.others]),
        f"{sum(chat.is_skipped for chat in chats) / len(chats):.1%}",
        _median_and_tail(late * 2) if late else "none",  # twice, as quantiles need two values
    )
    return f"| {' | '.join(cells)} |"


def with_many_clients(calls):
    """The servers take turns. In the end every call must be in its server's log."""
    bodies = traffic.EndlessBodies(calls)
    results = {(title, clients): Measured() for title in CASES for clients in (0, *CLIENTS)}
    with ExitStack() as folders_to_delete:
        folders = {t: folders_to_delete.enter_context(tempfile.TemporaryDirectory()) for t in CASES}
        with ExitStack() as running:
            servers = {t: running.enter_context(CASES[t].server(folders[t])) for t in CASES}
            for title, server in servers.items():
                _load(server, bodies, CLIENTS[0], results[title, 0])  # to warm up
            for _, clients, title in itertools.product(range(ROUNDS), CLIENTS, CASES):
                _load(servers[title], bodies, clients, results[title, clients])
        print(HEADING)
        for title, case in CASES.items():
            for clients in CLIENTS:
                print(_row(title, clients, case.budget_ms, results[title, clients]))
            if case.profile:
                sent = sum(len(results[title, clients].chats) for clients in (0, *CLIENTS))
                assert coverage_of(create_app(case.profile, folders[title]))["calls"] == sent
