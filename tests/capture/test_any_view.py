"""Views that are no proxy: `annotate`, `record` and `assess`."""

import json

import pytest
import requests
from flask import Flask, Response, abort, g, redirect, request, stream_with_context
from flask.views import MethodView

from flask_output_quality import annotate
from tests.support import wire
from tests.support.gateway import API, SECRET_KEY, bearer
from tests.support.hosts import ANSWER, QUESTION, SYSTEM, four_scores, outcomes
from tests.support.manual import README, examples
from tests.support.servers import ROOT, Server, serving

MESSAGES = wire.chat_request(SYSTEM, QUESTION)["messages"]


@pytest.fixture
def gateway(make_gateway):
    return make_gateway(OUTPUT_QUALITY_RESPONSE_HEADERS=True, OUTPUT_QUALITY_STORE_CONTENT="all")


def ask(gateway, view, method="POST", path="/ask"):
    gateway.app.route(path, methods=[method])(view)
    with gateway.client.open(path, method=method, json={"question": QUESTION}) as response:
        response.get_data()
    return response


def only_entry(gateway, event_type="llm.response"):
    [entry] = gateway.entries(event_type)
    return entry, entry["extra_metadata"]["quality"]


@pytest.mark.parametrize(
    ("method", "path"), [("POST", "/ask"), ("GET", "/ask"), ("POST", "/embed")]
)
def test_one_call_makes_any_request_an_llm_call(gateway, method, path):
    def view():
        g.org_id = "acme"
        annotate(prompt=QUESTION, context=[SYSTEM], response=ANSWER, model_id="gpt-4o")
        annotate(input_tokens=1000, output_tokens=100)
        return {"answer": ANSWER, "id": gateway.quality.event_id()}

    response = ask(gateway, view, method, path)
    entry, quality = only_entry(gateway)
    assert response.json["id"] == response.headers["X-Output-Quality-Event-Id"] == entry["event_id"]
    assert (entry["org_id"], entry["model_id"], entry["provider"]) == ("acme", "gpt-4o", "openai")
    assert (quality["format"], quality["outcome"], quality["cost"]) == (
        "annotate",
        "answered",
        0.0035,
    )
    assert entry["extra_metadata"]["output_scores"]["groundedness_score"] == 1


@pytest.mark.parametrize("keeps_context", [False, True])
def test_a_streaming_view_annotates_when_it_has_the_whole_answer(gateway, keeps_context):
    def pieces():
        yield from wire.words(ANSWER)
        annotate(prompt=MESSAGES, response=ANSWER)

    def view():
        g.org_id = "acme"
        return Response(stream_with_context(pieces()) if keeps_context else pieces())

    assert ask(gateway, view, "GET").text == ANSWER
    entry, quality = only_entry(gateway)
    assert (entry["org_id"], quality["streamed"], quality["outcome"]) == ("acme", True, "answered")
    assert entry["extra_metadata"]["output_scores"]["groundedness_score"] == 1


def test_another_stream_is_no_call_even_where_the_org_loader_fails(gateway):
    gateway.quality.org_loader(lambda: g.user.tenant)
    assert ask(gateway, lambda: Response(iter(["tick", "tock"])), "GET").text == "ticktock"
    assert (gateway.entries(), gateway.internal_errors()) == ([], {})


def sdk_object(name):
    reply = wire.APIS[name].reply(ANSWER)
    if name == "gemini":
        from google.genai.types import GenerateContentResponse

        return GenerateContentResponse.model_validate(reply)
    if name == "anthropic":
        from anthropic.types import Message

        return Message.construct(**reply)
    if name == "cohere":
        from cohere import V2ChatResponse

        return V2ChatResponse.construct(**reply)
    if name == "ollama-chat":
        from ollama import ChatResponse

        return ChatResponse(**reply)
    from openai.types import chat, responses

    if name == "responses":
        return responses.Response.construct(**reply)
    return chat.ChatCompletion.construct(**reply)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the clients' own
@pytest.mark.parametrize(
    "name", ["chat", "responses", "anthropic", "gemini", "cohere", "ollama-chat"]
)
def test_an_sdks_object_is_read_as_its_reply_on_the_wire(gateway, name):
    reply = sdk_object(name)

    def view():
        annotate(prompt=MESSAGES, response=reply)
        return {"judged": gateway.quality.assess(reply).judged()}

    assert ask(gateway, view).json["judged"]["groundedness"] == 1
    _, quality = only_entry(gateway)
    assert (quality["format"], quality["outcome"]) == (wire.APIS[name].format, "answered")
    assert (quality["input_tokens"], quality["output_tokens"]) == (wire.TOKENS_IN, wire.TOKENS_OUT)


@pytest.mark.parametrize(
    ("prompt", "response"),
    [
        (MESSAGES, wire.bedrock_reply(ANSWER) | {"ResponseMetadata": {"raw": b"\0"}}),
        (MESSAGES, wire.chat_events(wire.words(ANSWER))),
        (MESSAGES, wire.words(ANSWER)),
        (wire.anthropic_request(SYSTEM, QUESTION), {"role": "assistant", "content": ANSWER}),
        (
            [{"type": "system", "content": SYSTEM}, {"type": "human", "content": QUESTION}],
            {"type": "ai", "content": ANSWER, "tool_calls": []},
        ),
    ],
)
def test_each_form_of_prompt_and_response_gets_the_scores_of_a_proxied_call(
    gateway, prompt, response
):
    ask(gateway, lambda: annotate(prompt=prompt, response=response) or {})
    gateway.chat(reply=ANSWER, messages=MESSAGES)
    annotated, proxied = gateway.entries()
    assert four_scores(annotated) == four_scores(proxied)


def test_an_annotated_reply_is_guarded_whatever_the_view_made_of_it(gateway):
    gateway.quality.guard(lambda scores, entry: abort(422) if scores.toxicity_score < 1 else None)
    response = ask(gateway, lambda: annotate(response="It opens at 7, damn it.") or redirect("/"))
    assert response.status_code == 422
    assert only_entry(gateway)[1]["guarded"]


def test_a_view_that_fails_after_giving_its_prompt_is_a_failed_call(gateway):
    ask(gateway, lambda: annotate(prompt=QUESTION, model_id="atlas") or abort(502))
    entry, quality = only_entry(gateway, "llm.failed")
    assert (entry["model_id"], entry["provider"], quality["status"]) == ("atlas", "unknown", 502)


def test_an_exempt_view_stays_out_of_the_log(gateway):
    ask(gateway, gateway.quality.exempt(lambda: annotate(prompt=QUESTION, response=ANSWER) or {}))
    assert gateway.entries() == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("prompt", 7),
        ("prompt", ["a"]),
        ("response", object()),
        ("response", {"a": "private"}),
        ("input_tokens", -1),
        ("respons", "private"),
    ],
)
def test_a_bad_argument_is_named_in_the_log(gateway, caplog, name, value):
    assert ask(gateway, lambda: annotate(**{name: value}) or {}).status_code == 200
    assert name in caplog.text and "private" not in caplog.text
    assert gateway.entries() == []


def test_record_in_a_view_takes_what_the_request_knows_and_gives_its_id(gateway):
    def view():
        g.org_id, g.request_id = "acme", "r-7"
        annotate(context=SYSTEM, model_id="atlas", tags={"feature": "help"})
        promised = gateway.quality.event_id()
        first = gateway.quality.record(QUESTION, ANSWER)
        assert first.event_id == promised == gateway.quality.event_id()
        second = gateway.quality.record(QUESTION, ANSWER, model_id="other", tags={"step": "2"})
        return wire.chat_reply(ANSWER) | {"ids": [first.event_id, second.event_id]}

    ids = ask(gateway, view).json["ids"]
    entries = gateway.entries()
    assert [entry["event_id"] for entry in entries] == ids and len(set(ids)) == 2
    assert [(e["org_id"], e["model_id"]) for e in entries] == [("acme", "atlas"), ("acme", "other")]
    quality = entries[1]["extra_metadata"]["quality"]
    assert (quality["tags"], quality["request_id"]) == ({"feature": "help", "step": "2"}, "r-7")
    assert entries[0]["extra_metadata"]["output_scores"]["groundedness_score"] == 1


def test_a_proxys_reply_keeps_its_id_beside_a_recorded_call(gateway):
    def view():
        promised = gateway.quality.event_id()
        gateway.quality.record("Rewrite the query.", "opening hours")
        return wire.chat_reply(ANSWER), {"Promised": promised}

    gateway.app.post("/v2/chat/completions")(view)
    response = gateway.client.post("/v2/chat/completions", json={"messages": MESSAGES})
    assert [e["event_id"] == response.headers["Promised"] for e in gateway.entries()] == [
        False,
        True,
    ]


def test_text_that_is_assessed_and_then_annotated_is_scored_once(gateway):
    scored = []
    gateway.quality.scorer("relevance")(lambda sample: scored.append(sample.question) or 1.0)

    def view():
        annotate(prompt=request.json["question"], context=SYSTEM)
        assert gateway.quality.assess(ANSWER).groundedness_score == 1
        annotate(response=ANSWER)
        return {}

    assert ask(gateway, view).status_code == 200
    assert (outcomes(gateway), scored) == (["scored"], [QUESTION])


def test_health_says_when_requests_come_and_none_is_recognised(gateway):
    def finding():
        checks = gateway.call("/quality/health").json["checks"]
        return next(check for check in checks if "recognised" in check["detail"])

    ask(gateway, lambda: {"answer": ANSWER})
    assert (finding()["status"], "POST /ask" in finding()["detail"]) == ("warning", True)
    assert "annotate" in finding()["remedy"]
    gateway.chat()
    assert finding()["status"] == "ok"


@pytest.mark.slow
def test_the_plain_view_and_the_proxy_run_with_the_openai_sdk(tmp_path):
    from openai import OpenAI

    assert (ROOT / "example_app/plain_view.py").read_text("utf-8") in examples(README, "python")
    provider = Flask("provider")
    reply = wire.chat_reply("The tank holds 910 litres.") | {"model": "gpt-4o-2024-08-06"}
    provider.post("/v1/chat/completions")(lambda: reply)
    with serving(provider) as provider_url:
        settings = {
            "OPENAI_BASE_URL": f"{provider_url}/v1",
            "OPENAI_API_KEY": "dummy",
            "FLASK_SECRET_KEY": SECRET_KEY,
            "OUTPUT_QUALITY_STATE_DIR": str(tmp_path),
            "OUTPUT_SCORING_TIMEOUT_MS": "30000",
        }
        with Server("example_app.plain_view:app", "waitress", env=settings) as server:
            question = "How much does the tank hold?"
            answer = requests.post(f"{server.url}/ask", json={"question": question}).json()
            messages = wire.chat_request(
                "The tank is made of steel and holds 340 litres.", question
            )
            with OpenAI(base_url=f"{server.url}/v1", api_key="dummy") as client:
                client.chat.completions.create(**messages)
            export = requests.get(f"{server.url}{API}/audit/export", headers=bearer(role="admin"))

    plain, proxied = map(json.loads, export.text.splitlines())
    assert answer == {"answer": "The tank holds 910 litres."}
    assert four_scores(plain) == four_scores(proxied)
    for metadata in (plain["extra_metadata"], proxied["extra_metadata"]):
        assert metadata["output_scores"]["hallucination_score"] < 0.3
        assert metadata["quality"]["cost"] == (wire.TOKENS_IN * 2.5 + wire.TOKENS_OUT * 10) / 10**6


def test_one_method_of_a_class_may_be_exempt(gateway):
    class Ask(MethodView):
        def put(self):
            annotate(prompt=QUESTION, response=ANSWER, model_id=request.method)
            return ANSWER

        @gateway.quality.exempt
        def get(self):
            return self.put()

    gateway.app.add_url_rule("/ask", view_func=Ask.as_view("ask"))
    gateway.client.get("/ask")
    gateway.client.put("/ask")
    assert [entry["model_id"] for entry in gateway.entries()] == ["PUT"]
