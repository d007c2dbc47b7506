"""How calls share the scoring threads, and what an agent's turns share."""

import json
import subprocess
import sys

import pytest

from flask_output_quality.pipeline import tool_results
from flask_output_quality.workers.pool import Lane
from tests.support.hosts import four_scores, outcomes
from tests.support.servers import ROOT


def test_a_lane_outlives_work_that_exits():
    lane, done = Lane("test", threads=1, max_jobs=5), []
    lane.submit(sys.exit)

    assert lane.submit(lambda: done.append(True)).wait(60)
    assert done == [True]
    assert lane.backlog()[0] == 0
    lane.close()
    assert lane.submit(print) is None


EXITS_WITH_A_BACKLOG = """
import atexit, threading
from tests.support.gateway import chat_request, create_app

app, exiting = create_app(), threading.Event()
runtime = app.extensions["output_quality"]
runtime.hooks.scorers["toxicity"] = lambda sample: float(exiting.wait(60))
runtime.scorers.forget()
for _ in range(20):
    app.test_client().post("/v1/chat/completions", json=chat_request())
atexit.register(exiting.set)
"""


@pytest.mark.slow
def test_calls_that_wait_at_a_workers_exit_are_still_scored(make_gateway, tmp_path):
    settings = {
        "OUTPUT_QUALITY_STATE_DIR": str(tmp_path / "state"),
        "OUTPUT_SCORING_MODE": "background",
        "OUTPUT_SCORING_TIMEOUT_MS": "60000",
    }
    subprocess.run([sys.executable, "-c", EXITS_WITH_A_BACKLOG], cwd=ROOT, env=settings, check=True)

    assert outcomes(make_gateway(**settings)) == ["scored"] * 20


@pytest.mark.parametrize(("cache_bytes", "parsings"), [(10**6, 2), (0, 3)])
def test_a_tool_result_is_parsed_once_for_each_organisation(
    make_gateway, monkeypatch, cache_bytes, parsings
):
    gateway, parsed = make_gateway(OUTPUT_QUALITY_CACHE_BYTES=cache_bytes), []
    parse = tool_results.reference_text
    monkeypatch.setattr(tool_results, "reference_text", lambda r: parsed.append(r) or parse(r))
    result = json.dumps([{"depot": f"Gate {number}", "fee": 12.5} for number in range(20)])
    messages = [
        {"role": "user", "content": "What is the fee?"},
        {"role": "tool", "content": result},
    ]
    for org in ("acme", "acme", "globex"):
        gateway.chat(reply="The fee is 12.5.", messages=messages, org=org)

    assert parsed == [result] * parsings
    assert len({four_scores(entry) for entry in gateway.entries()}) == 1
    assert gateway.entries()[1]["extra_metadata"]["output_scores"]["hallucination_score"] == 1
