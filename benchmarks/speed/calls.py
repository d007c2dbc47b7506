"""Requests through Flask's test client, the writer's work included."""

from functools import partial

from .host import HEADERS, PATH, checked_app
from .table import medians, print_row
from .traffic import as_bodies

ROUNDS = 5
BUDGET = 0.5


def _send_next(app, path, rounds):
    client = app.test_client()
    for body in rounds.pop():
        assert client.post(path, data=body, headers=HEADERS, buffered=True).status_code == 200
    if quality := app.extensions["quality"]:
        with app.app_context():
            quality.flush()


def _seconds_a_call(apps, calls, path=PATH):
    rounds = [as_bodies(calls[:50]), *(as_bodies(calls) for _ in range(ROUNDS))][::-1]
    works = [partial(_send_next, app, path, list(rounds)) for app in apps]
    medians(1, *works)  # only to warm up
    return [seconds / len(calls) for seconds in medians(ROUNDS, *works)]


def against_the_bare_gateway(traffic):
    rag = traffic.rag
    tasks = [{"text": prompt, "reply": reply} for prompt, reply in traffic.exchanges[:100]]
    with checked_app(None) as bare, checked_app("calibrated") as calibrated:
        with checked_app("standard") as standard:
            alone, *ours = _seconds_a_call([bare, calibrated, standard], rag)
        print_row("A RAG call against the bare gateway", ours[0], alone, "12×")
        print_row("The same under `standard`", ours[1], alone, "4×")
        for what, calls, path, target in (
            ("An airline agent's turn", traffic.agent("airline_agent"), PATH, "10×"),
            ("A coding agent's turn", traffic.agent("coding_agent", 100), PATH, ""),
            ("An MCP agent's turn", traffic.agent("mcp_agent", 100), PATH, ""),
            ("A RAG call, streamed", [call | {"stream": True} for call in rag[:100]], PATH, ""),
            ("A RAG call with `assess`", [call | {"assess": True} for call in rag[:100]], PATH, ""),
            ("A RAG call given to `record`", tasks, "/task", ""),
            ("A POST that calls no model", [{"name": "Ada"}] * 1000, "/task", ""),
        ):
            print_row(what, *_seconds_a_call([calibrated, bare], calls, path), target)


def against_the_budget(traffic):
    stream = traffic.long_prompt(10_000) | {"stream": True}
    stream["reply"] = " ".join(" ".join(reply for _, reply in traffic.exchanges).split()[:5000])
    with checked_app("calibrated") as app:
        for what, call, target in (
            (
                "A reply that copies a 700-row table, against the budget",
                traffic.copied_table(700),
                "0.2×",
            ),
            ("A prompt of 1 MB", traffic.long_prompt(10**6), ""),
            ("A streamed reply of 5,000 words", stream, ""),
        ):
            print_row(what, *_seconds_a_call([app], [call]), BUDGET, target)
