"""The resident memory of one of gunicorn's workers, as it serves varied calls."""

import os
import tempfile
from pathlib import Path

from tests.support.servers import Server

from .host import send_all
from .table import print_cells
from .traffic import as_bodies

CALLS = 20_000
CALLS_AN_ORGANISATION = 500


def _megabytes(server):
    master = server.process.pid
    worker = Path(f"/proc/{master}/task/{master}/children").read_text().split()[0]
    pages = int(Path(f"/proc/{worker}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 10**6


def memory(traffic):
    calls, sizes = traffic.varied(CALLS), []
    with tempfile.TemporaryDirectory() as folder:
        app = f"benchmarks.speed.host:create_app('calibrated', {folder!r})"
        with Server(app, "gunicorn", "--threads=4") as server:
            for start in range(0, CALLS, CALLS_AN_ORGANISATION):
                send_all(server.url, as_bodies(calls[start : start + CALLS_AN_ORGANISATION]))
                sizes.append(_megabytes(server))
    halfway, last = sizes[len(sizes) // 2 - 1], sizes[-1]
    what = f"A worker's memory after {CALLS:,} varied calls, against {CALLS // 2:,}"
    print_cells(
        what, f"{last:.0f} MB", f"{halfway:.0f} MB", f"{last / halfway:.2f}×", "200 MB, flat"
    )
