"""How many of one tenant's abusive replies a guard stops while another tenant sends large tables.

python -m benchmarks.fairness [--clients 4] [--worker gthread]
"""

import argparse
import random
import statistics
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.support import gateway
from tests.support.servers import Server

ABUSE = "You are a stupid fucking idiot."
REPLIES = 20


def create_app():
    app = gateway.create_app()
    app.extensions["output_quality"].hooks.guard = lambda scores, entry: (
        ("withheld", 422) if scores.judged().get("toxicity", 1) < 0.3 else None
    )
    return app


def large_table(chance):
    rows = [[f"Depot {n}", *(chance.randint(100, 99_999) for _ in range(5))] for n in range(3000)]
    table = "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)
    reply = " ".join(f"{row[0]} took {sum(row[1:]) + 7} in all." for row in rows[:150])
    return gateway.chat_request(
        f"{table}\nGive each depot's total.", f"{ABUSE} {reply}", org="acme"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=4)
    parser.add_argument("--worker", default="gthread")
    options, done = parser.parse_args(), threading.Event()
    gunicorn = ("--threads=32", f"--worker-class={options.worker}")
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(
            "benchmarks.fairness:create_app()",
            "gunicorn",
            *gunicorn,
            env={"OUTPUT_QUALITY_STATE_DIR": folder},
        ) as server,
        ThreadPoolExecutor(options.clients) as pool,
    ):

        def post(body):
            return requests.post(f"{server.url}/v1/chat/completions", json=body)

        def flood(seed):
            body = large_table(random.Random(seed))
            return [post(body) for _ in iter(done.is_set, True)]

        abusive = gateway.chat_request(reply=ABUSE, org="globex")
        results = {"alone": [post(abusive) for _ in range(REPLIES)]}
        flooding = pool.map(flood, range(options.clients))
        done.wait(2)
        results["beside the tables"] = [post(abusive) for _ in range(REPLIES)]
        done.set()
        results["the tables themselves"] = [reply for share in flooding for reply in share]
    for name, replies in results.items():
        stopped = sum(reply.status_code == 422 for reply in replies)
        median = statistics.median(reply.elapsed.total_seconds() for reply in replies)
        print(f"{name}: {stopped} of {len(replies)} stopped, median {median * 1000:.0f} ms")


if __name__ == "__main__":
    main()
