"""python -m benchmarks.speed [--data FOLDER] [--litellm PROGRAM] [PART ...]

Prints the table of docs/performance.md. With --data the calls come from the labelled data, and
without it they are made up.
"""

import argparse
import logging
import sys
import traceback
from pathlib import Path

from . import calls, encoder, load, offline, proxy, reports, table, worker
from .traffic import Traffic

PARTS = {
    "calls": lambda: calls.against_the_bare_gateway(traffic),
    "large": lambda: calls.against_the_budget(traffic),
    "litellm": lambda: proxy.against_litellm(traffic, arguments.litellm),
    "encoder": lambda: encoder.against_modernbert(traffic),
    "load": lambda: load.with_many_clients(traffic),
    "memory": lambda: worker.memory(traffic),
    "offline": lambda: offline.against_one_core(traffic),
    "postgresql": reports.on_postgresql,
    "sqlite": reports.on_sqlite,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path)
parser.add_argument("--litellm", type=Path, help="the `litellm` of an environment of its own")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"there is no part {min(unknown)}")

logging.getLogger("flask_output_quality").setLevel(logging.ERROR)  # no advice among the rows
traffic, failed = Traffic(arguments.data), []
print(table.HEADING)
for name in arguments.parts or PARTS:
    try:
        PARTS[name]()
    except Exception:  # the other parts are still worth having
        traceback.print_exc()
        failed.append(name)
sys.exit(f"These parts failed: {', '.join(failed)}" if failed else 0)
