"""How calls share the scoring threads, and what an agent's turns share."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import requests

from flask_output_quality import BudgetExceeded
from flask_output_quality.pipeline import assessment
from flask_output_quality.workers import budget
from flask_output_quality.workers.pool import BoundedExecutor
from tests.support.gateway import chat_request
from tests.support.hosts import four_scores, outcomes
from tests.support.servers import ROOT, serving
from tests.support.waiting import wait_until


def test_an_organisation_that_fills_a_lane_keeps_no_other_out():
    lane, release = BoundedExecutor("test", threads=2, max_jobs=4, max_bytes=100), threading.Event()
    flood = [lane.submit(partial(release.wait, 60), 25, "acme") for _ in range(5)]
    other = lane.submit(int, 25, "globex")

    assert [job is not None for job in flood] == [True] * 4 + [False]
    assert other.wait(60) and not flood[0].wait(0)
    release.set()
    assert lane.wait(60)
    lane.close()


def test_many_organisations_get_twice_the_room_at_most():
    lane, release = BoundedExecutor("test", threads=1, max_jobs=4), threading.Event()
    jobs = [lane.submit(partial(release.wait, 60), 0, org_id) for org_id in range(20)]
    assert sum(job is not None for job in jobs) == 8
    release.set()
    assert lane.wait(60)
    lane.close()


def test_time_is_shared_by_organisation_and_not_by_call(monkeypatch):
    monkeypatch.setattr(budget, "_LEASE", 60)
    scheduler, done, calls = budget.FairScheduler(), threading.Event(), []

    def compute(call):
        call.take_turn()
        while not done.is_set():
            time.sleep(0.001)
            call.check()
            if sum(each.used for each in calls if each.org_id == "small") > 0.3:
                done.set()
        call.end_turn()

    calls += [budget.Budget(60, scheduler, org, True) for org in ["large"] * 6 + ["small"]]
    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(compute, calls))

    assert sum(call.used for call in calls[:6]) < 3 * calls[6].used


def test_a_call_that_is_blocked_loses_its_turn():
    scheduler = budget.FairScheduler()
    blocked, other = (budget.Budget(60, scheduler, "acme", True) for _ in range(2))
    blocked.take_turn()
    other.take_turn()
    assert blocked.used > 0


def test_a_call_waits_within_its_budget_unless_its_clock_stands_still(monkeypatch):
    monkeypatch.setattr(budget, "_LEASE", 60)
    scheduler = budget.FairScheduler()
    first = budget.Budget(60, scheduler, None, True)
    first.take_turn()
    with pytest.raises(BudgetExceeded):
        budget.Budget(0.01, scheduler, None, True).take_turn()
    in_background = budget.Budget(0.01, scheduler, None, False)
    threading.Timer(0.3, first.end_turn).start()
    in_background.take_turn()
    assert in_background.at > in_background.created + 0.2


@pytest.mark.slow
def test_a_tenant_that_keeps_scoring_busy_does_not_open_the_guard_to_another(make_gateway):
    gateway, done = make_gateway(OUTPUT_SCORING_TIMEOUT_MS=2000), threading.Event()
    gateway.quality.guard(
        lambda scores, _: ("withheld", 422) if scores.toxicity_score < 1 else None
    )

    @gateway.quality.check("heavy")
    def heavy(sample):
        while sample.org_id == "acme" and not done.is_set():
            sample.deadline.check()

    def post(org, reply):
        return requests.post(f"{url}/v1/chat/completions", json=chat_request(reply=reply, org=org))

    with serving(gateway.app) as url, ThreadPoolExecutor(12) as pool:
        for _ in range(12):
            pool.submit(lambda: [post("acme", "At 7.") for _ in iter(done.is_set, True)])
        wait_until(lambda: gateway.runtime.pool.scoring.backlog()[0] >= 12)
        statuses = [post("globex", "At 7, damn it.").status_code for _ in range(20)]
        done.set()

    assert statuses == [422] * 20
    theirs = [entry for entry in gateway.entries() if entry["org_id"] == "globex"]
    assert not any(entry["extra_metadata"]["quality"]["not_judged"] for entry in theirs)


def test_a_lane_outlives_work_that_exits():
    lane, done = BoundedExecutor("test", threads=1, max_jobs=5), []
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
    parse = assessment.reference_text
    monkeypatch.setattr(assessment, "reference_text", lambda r: parsed.append(r) or parse(r))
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
