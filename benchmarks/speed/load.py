"""Many clients at once on gunicorn's threads, while one more asks a route that calls no model."""

import itertools
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.servers import Server

from .host import coverage_of, create_app, send_all
from .table import print_row
from .traffic import as_bodies

CLIENTS = 32
CALLS_A_CLIENT = 40
#: Far too short for such a queue.
SHORT_BUDGET_MS = 25


def _under_load(traffic, profile, budget_ms):
    """The timings of the chat calls, and of the other route. Every call must reach the log."""
    shares = [as_bodies(traffic.rag[:CALLS_A_CLIENT]) for _ in range(CLIENTS)]
    with tempfile.TemporaryDirectory() as folder:
        app = f"create_timed_app({profile!r}, {folder!r}, OUTPUT_SCORING_TIMEOUT_MS={budget_ms})"
        server = Server(f"benchmarks.speed.host:{app}", "gunicorn", f"--threads={CLIENTS + 1}")
        with server, ThreadPoolExecutor(CLIENTS) as pool:
            clients, others = [pool.submit(send_all, server.url, share) for share in shares], []
            while not all(client.done() for client in clients):
                others += send_all(server.url, [b"{}"], "/task")
                time.sleep(0.005)
        chats = list(itertools.chain(*(client.result() for client in clients)))
        assert not profile or coverage_of(create_app(profile, folder))["calls"] == len(chats)
    return chats, statistics.median(other.seconds for other in others)


def with_many_clients(traffic):
    others = [_under_load(traffic, profile, 500)[1] for profile in ("calibrated", None)]
    print_row(f"Another route while {CLIENTS} clients chat, against the bare gateway", *others)
    chats, _ = _under_load(traffic, "calibrated", SHORT_BUDGET_MS)
    held = statistics.quantiles([chat.held_ms for chat in chats], n=100)[98]
    what = "The 99th percentile of their wait, against a budget that is far too short"
    print_row(what, held / 1000, SHORT_BUDGET_MS / 1000)
