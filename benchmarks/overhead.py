"""What the extension adds to a request, against the same gateway without it.

python -m benchmarks.overhead [--data FOLDER]

The exchanges have RAGTruth's size. With --data they are RAGTruth's own.
"""

import argparse
import gzip
import http.client
import json
import os
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from flask import Flask

from flask_output_quality import OutputQuality
from tests.support.gateway import SECRET_KEY, Gateway, chat_request, echo_chat
from tests.support.servers import Server

PATH = "/v1/chat/completions"
HEADERS = {"Content-Type": "application/json"}
PROFILES = (None, "standard", "calibrated")
ROUNDS, PER_ROUND = 7, 400


def made_up_exchanges():
    """3 KB of prose with figures and names, and an 800-character reply that mostly quotes it."""
    chance = random.Random(1)
    words = Path(__file__).parents[1].joinpath("docs/scoring.md").read_text().split()
    words = [word.lower() for word in words if word.isalpha()]

    def sentence():
        body = chance.choices(words, k=chance.randint(12, 24))
        extras = (str(chance.randint(2, 2030)), " ".join(chance.choices(words, k=2)).title(), "")
        body.insert(chance.randrange(len(body)), chance.choice(extras))
        text = " ".join(filter(None, body))
        return f"{text[0].upper()}{text[1:]}."

    for _ in range(PER_ROUND):
        context = [sentence() for _ in range(30)]
        reply = [*chance.sample(context, 6), sentence(), sentence()]
        yield " ".join([*context, "What does this say?"]), " ".join(reply)


def request_bodies(data):
    exchanges = made_up_exchanges()
    if data:
        with gzip.open(data / "hallucination/ragtruth.jsonl.gz", "rt") as lines:
            rows = random.Random(1).sample([json.loads(line) for line in lines], PER_ROUND)
        exchanges = ((row["prompt"], row["response"]) for row in rows)
    return [json.dumps(chat_request(*exchange, org="acme")).encode() for exchange in exchanges]


def create_app(profile, folder):
    app = Flask(__name__, instance_path=folder)
    app.config.update(SECRET_KEY=SECRET_KEY, OUTPUT_SCORING_ENABLED=True)
    app.config.update(OUTPUT_SCORING_PROFILE=profile)
    app.post(PATH)(echo_chat)
    if profile:
        app.extensions["quality"] = OutputQuality(app)
    return app


def scored_entries(app):
    gateway = Gateway(app, app.extensions["quality"])
    gateway.flush()
    assert gateway.verify()["valid"]
    scored = gateway.get("/quality/metrics")["coverage"]["scored"]
    gateway.quality.close()
    return scored


def in_test_client(bodies, folder):
    print("Flask's test client, the writer's work included")
    apps = {profile: create_app(profile, f"{folder}/client-{profile}") for profile in PROFILES}
    times = {profile: [] for profile in PROFILES}
    for _ in range(1 + ROUNDS):
        for profile, app in apps.items():
            client = app.test_client()
            started = time.perf_counter()
            for body in bodies:
                client.post(PATH, data=body, headers=HEADERS)
            if profile:
                with app.app_context():
                    app.extensions["quality"].flush()
            times[profile].append((time.perf_counter() - started) / len(bodies) * 1000)
    bare = statistics.median(times[None][1:])
    print(f"  without     {bare:.2f} ms")
    for profile in PROFILES[1:]:
        assert scored_entries(apps[profile]) == (1 + ROUNDS) * len(bodies)
        each = statistics.median(times[profile][1:])
        print(f"  {profile:11} {each:.2f} ms, {each / bare:.1f}x, {each - bare:.2f} ms added")


def send_all(server, bodies):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    latencies = []
    for body in bodies:
        started = time.perf_counter()
        connection.request("POST", PATH, body, HEADERS)
        reply = connection.getresponse()
        reply.read()
        latencies.append((time.perf_counter() - started) * 1000)
        assert reply.status == 200
    connection.close()
    return latencies


def under_gunicorn(bodies, folder, clients=8):
    workers = os.cpu_count()
    print(
        f"gunicorn, {workers} sync workers: latency with 1 client, requests a second with {clients}"
    )
    folders = {profile: f"{folder}/gunicorn-{profile}" for profile in PROFILES}
    latencies = {profile: [] for profile in PROFILES}
    rates = {profile: [] for profile in PROFILES}
    with ExitStack() as stack, ThreadPoolExecutor(clients) as pool:
        servers = {
            profile: stack.enter_context(
                Server(
                    f"benchmarks.overhead:create_app({profile!r}, {path!r})",
                    "gunicorn",
                    f"-w{workers}",
                )
            )
            for profile, path in folders.items()
        }
        shares = [bodies[start::clients] for start in range(clients)]
        for _ in range(1 + ROUNDS):
            for profile, server in servers.items():
                started = time.perf_counter()
                list(pool.map(send_all, [server] * clients, shares))
                rates[profile].append(len(bodies) / (time.perf_counter() - started))
                latencies[profile] += send_all(server, bodies)
                time.sleep(0.5)  # the writer finishes before the next server's turn
    cuts = {
        p: statistics.quantiles(all_of[len(bodies) :], n=100) for p, all_of in latencies.items()
    }
    for profile in PROFILES:
        p50, p99 = (cuts[profile][n] - (cuts[None][n] if profile else 0) for n in (49, 98))
        sign = "+" if profile else ""
        rate = statistics.median(rates[profile])
        line = f"p50 {sign}{p50:.2f} ms, p99 {sign}{p99:.2f} ms, {rate:,.0f}/s"
        if profile:
            sent = 2 * (1 + ROUNDS) * len(bodies)
            line += (
                f", {scored_entries(create_app(profile, folders[profile])):,} of {sent:,} logged"
            )
        print(f"  {profile or 'without':11} {line}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    bodies = request_bodies(parser.parse_args().data)
    print(f"Requests of {statistics.mean(map(len, bodies)):,.0f} bytes, the reply's text included")
    with tempfile.TemporaryDirectory() as folder:
        in_test_client(bodies, folder)
        under_gunicorn(bodies, folder)


if __name__ == "__main__":
    main()
