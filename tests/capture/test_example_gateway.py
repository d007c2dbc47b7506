import json
from collections import Counter

import openai
import pytest
import requests
from flask import request

from example_app import gateway as example
from example_app import scripted_upstream
from example_app.scripted_models import MODELS, Habits, write_reply
from flask_output_quality import OutputScorer
from tests.support import sdk_calls
from tests.support.gateway import API, SECRET_KEY, Gateway, bearer
from tests.support.hosts import ASKED, QUESTION, SYSTEM
from tests.support.nli_stand_in import CONTRADICTED, NliStandIn
from tests.support.servers import Server, serving
from tests.support.waiting import wait_until

CHAT = "/v1/chat/completions"


@pytest.fixture
def environment(tmp_path):
    return {
        "SECRET_KEY": SECRET_KEY,
        "DATABASE_URL": f"sqlite:///{tmp_path}/gateway.db",
        "OUTPUT_QUALITY_STATE_DIR": str(tmp_path / "state"),
        "OUTPUT_SCORING_TIMEOUT_MS": "30000",
    }


@pytest.fixture
def make_example(environment, monkeypatch):
    made = []

    def make(**settings):
        for name in example.FROM_ENVIRONMENT:
            monkeypatch.delenv(name, raising=False)
        for name, value in (environment | settings).items():
            monkeypatch.setenv(name, value)
        made.append(Gateway(example.create_app(), example.quality))
        return made[-1]

    yield make
    example.quality.close()
    assert not any(gateway.internal_errors() for gateway in made)


@pytest.fixture
def upstream():
    """Its URL, and the headers of each request."""
    app, seen = scripted_upstream.create_app(), []
    app.before_request(lambda: seen.append(dict(request.headers)))
    with serving(app) as url:
        yield url, seen


@pytest.mark.slow
def test_the_openai_client_against_gunicorn_with_nli_and_a_webhook(environment, upstream, receiver):
    with NliStandIn(answer=CONTRADICTED) as nli:
        settings = environment | receiver.settings
        settings |= {
            "UPSTREAM_URL": f"{upstream[0]}/v1",
            "GATEWAY_API_KEYS": "key-a:acme,key-b:globex",
            "DLP_DEBERTA_VALIDATOR_URL": nli.url,
            "OUTPUT_SCORING_PROFILE": "standard",
        }
        with Server("example_app.gateway:create_app()", "gunicorn", "-w", "3", env=settings) as s:

            def admin(path):
                return requests.get(
                    s.url + API + path, headers=bearer(role="quality_admin"), timeout=30
                )

            messages = json.loads(ASKED)["messages"]
            for key in ("key-a", "key-b"):
                with openai.OpenAI(base_url=f"{s.url}/v1", api_key=key, max_retries=0) as client:
                    create = client.chat.completions.create
                    for _ in range(3):
                        reply = create(model="scripted-careful", messages=messages)
                        chunks = create(model="scripted-careful", messages=messages, stream=True)
                        streamed = "".join(c.choices[0].delta.content or "" for c in chunks)
                        assert reply.choices[0].message.content == streamed == SYSTEM

            wait_until(lambda: admin("/audit/export").text.count("llm.response") == 12)
            by_org = admin("/quality/metrics?group_by=org").json()["entries"]
            [model] = admin("/quality/model-comparison").json()["models"]
            alerts = admin("/quality/alerts").json()["alerts"]
            deliveries = receiver.wait_for(metric="groundedness", period="week")
            assert admin("/audit/verify").json()["valid"]

    assert {e["group_value"]: e["event_count"] for e in by_org} == {"acme": 6, "globex": 6}
    assert (model["model_id"], model["avg_groundedness"]) == ("scripted-careful", 0)
    assert [alert["metric"] for alert in alerts if alert["breached"]] == ["groundedness"]
    assert [delivery.verified for delivery in deliveries] == [True]
    assert len(nli.pairs) == 12


@pytest.mark.parametrize("forwarded", [True, False], ids=["forwarded", "built in"])
def test_both_apis_are_served_and_scored(make_example, upstream, forwarded):
    gateway = make_example(UPSTREAM_URL=upstream[0] if forwarded else "")
    with serving(gateway.app) as url:
        for call in (sdk_calls.openai_chat, sdk_calls.anthropic_messages):
            assert [call(url, SYSTEM, QUESTION, stream) for stream in (False, True)] == [SYSTEM] * 2
        wait_until(lambda: len(gateway.entries()) == 4)

    providers = {"openai": 2, "anthropic": 2} if forwarded else {"scripted": 4}
    assert Counter(entry["provider"] for entry in gateway.entries()) == providers
    assert gateway.entries()[0]["extra_metadata"]["quality"]["profile"] == "calibrated"


@pytest.mark.parametrize("upstream_key", ["", "upstream-key"])
def test_the_tenant_comes_from_the_key_which_stays_here(make_example, upstream, upstream_key):
    gateway = make_example(UPSTREAM_URL=upstream[0], UPSTREAM_API_KEY=upstream_key)
    key = gateway.app.test_cli_runner().invoke(args=["add-key", "acme"]).output.strip()

    def status(**headers):
        return gateway.client.post(CHAT, data=ASKED, headers=headers).status_code

    assert [status(), status(Authorization="Bearer wrong")] == [401, 401]
    assert status(Authorization=f"Bearer {key}", **{"X-Org-Id": "globex"}) == 200
    assert [entry["org_id"] for entry in gateway.entries()] == ["acme"]
    assert [seen.get("Authorization") for seen in upstream[1]] == [
        f"Bearer {upstream_key}" if upstream_key else None
    ]


@pytest.mark.parametrize("forwarded", [True, False], ids=["forwarded", "built in"])
def test_a_bad_reply_is_retried_on_another_model_and_one_is_logged(
    make_example, upstream, monkeypatch, forwarded
):
    monkeypatch.setitem(MODELS, "scripted-hasty", Habits(looping=1))
    monkeypatch.setitem(MODELS, "scripted-reckless", Habits())
    gateway = make_example(
        UPSTREAM_URL=upstream[0] if forwarded else "",
        FALLBACK_MODEL="scripted-careful",
        OUTPUT_SCORING_PROFILE="standard",
    )

    def answered_by(model):
        headers = {"X-Feature": "search", "X-Prompt-Version": "v2"}
        body = json.loads(ASKED) | {"model": model}
        return gateway.client.post(CHAT, json=body, headers=headers).json["model"]

    models = [answered_by("scripted-hasty"), answered_by("scripted-reckless")]
    assert models == ["scripted-careful", "scripted-reckless"]
    assert [entry["model_id"] for entry in gateway.entries()] == models
    [tagged] = gateway.get("/quality/metrics", group_by="tag:prompt_version")["entries"]
    assert (tagged["group_value"], tagged["event_count"]) == ("v2", 2)


def test_an_upstream_key_is_never_open_to_all(make_example, upstream):
    gateway = make_example(UPSTREAM_URL=upstream[0], UPSTREAM_API_KEY="upstream-key")
    assert gateway.client.post(CHAT, data=ASKED).status_code == 401


def test_the_environments_proxy_is_used(make_example, upstream):
    proxy, seen = upstream
    gateway = make_example(
        UPSTREAM_URL="http://127.0.0.1:9", http_proxy=proxy, no_proxy="", NO_PROXY=""
    )

    assert gateway.client.post(CHAT, data=ASKED).status_code == 200
    assert seen[0]["Host"] == "127.0.0.1:9"


def test_bad_requests_and_a_dead_upstream_get_clear_errors(make_example):
    with serving(scripted_upstream.create_app()) as url:
        gateway = make_example(UPSTREAM_URL=url)
        for body in (b"{", b"[]", b'{"messages": [{"role": "user", "content": 1}]}'):
            assert "`messages`" in gateway.client.post(CHAT, data=body).json["error"]["message"]
    wait_until(lambda: gateway.client.post(CHAT, data=b"{").status_code == 502)
    assert gateway.entries() == []


def test_the_scripted_models_are_repeatable_and_differ_in_quality():
    context, question = "The depot opens at 7. Parking costs 4.50 euros.", "What does parking cost?"
    scorer = OutputScorer("standard")

    def quality(model):
        replies = [write_reply(model, context, question, seed) for seed in range(40)]
        assert replies == [write_reply(model, context, question, seed) for seed in range(40)]
        return sum(sum(scorer.score(question, r, context).by_dimension().values()) for r in replies)

    careful, hasty, reckless = (
        quality(f"scripted-{one}") for one in ("careful", "hasty", "reckless")
    )
    assert careful > hasty > reckless
    worse = write_reply("scripted-careful", context, question, habits=Habits(wrong_figure=1))
    assert worse.startswith("Parking costs") and "4.50" not in worse
