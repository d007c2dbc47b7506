import gzip
import io
import json

import pytest
import requests
from flask import Blueprint, Flask, Response, g, jsonify, request, send_file, stream_with_context
from flask.views import MethodView
from flask_compress import Compress
from flask_jwt_extended import JWTManager

from flask_output_quality import OutputQuality, OutputScorer, annotate
from tests.support import wire
from tests.support.gateway import SECRET_KEY, Gateway, bearer
from tests.support.hosts import (
    ANSWER,
    ANSWERED,
    ASKED,
    CHUNKS,
    JSON,
    QUESTION,
    SYSTEM,
    four_scores,
    outcomes,
)

EXPECTED = OutputScorer("standard").score(f"{SYSTEM}\n\n{QUESTION}", ANSWER, question=QUESTION)
SCORES = tuple(score for _, score in sorted(EXPECTED.by_dimension().items()))


def answered():
    return Response(ANSWERED, content_type=JSON)


def with_jsonify():
    request.get_json(force=True)["messages"].clear()
    return jsonify(json.loads(ANSWERED))


def with_a_generator_of_text():
    request.get_data(cache=False)
    return (chunk.decode() for chunk in CHUNKS)


def reading_the_request_inside_the_stream():
    def chunks():
        assert request.get_data() == ASKED
        yield from CHUNKS

    return Response(stream_with_context(chunks()), content_type=wire.SSE)


def with_direct_passthrough():
    return Response(iter(CHUNKS), content_type=wire.SSE, direct_passthrough=True)


def with_a_list():
    return Response([chunk.decode() for chunk in CHUNKS], content_type=wire.SSE)


def with_a_file():
    return send_file(io.BytesIO(ANSWERED), mimetype=JSON)


async def with_async():
    assert request.get_data() == ASKED
    return answered()


def reading_with(read):
    def view():
        assert ASKED.startswith(read())
        return answered()

    return view


def read_twice():
    source = request.environ["wsgi.input"]
    source.read(10)
    assert requests.utils.super_len(source) == len(ASKED) - 10
    source.seek(0)
    return source.read()


VIEWS = {
    **{
        view.__name__: view
        for view in (
            *(answered, with_jsonify, with_a_generator_of_text, with_direct_passthrough),
            *(reading_the_request_inside_the_stream, with_a_list, with_a_file, with_async),
        )
    },
    "stream.read": reading_with(lambda: request.stream.read()),
    "a part": reading_with(lambda: request.stream.read(7)),
    "lines": reading_with(lambda: b"".join(request.environ["wsgi.input"].readlines())),
    "text": reading_with(lambda: io.TextIOWrapper(request.input_stream, "utf-8").read().encode()),
    "seeking": reading_with(read_twice),
    "form": reading_with(lambda: "".join(request.form).encode()),
}


def observe(app, path, **options):
    options = {"data": ASKED, "content_type": JSON} | options
    with app.test_client().post(path, **options) as response:
        return response.status, [h for h in response.headers if h[0] != "Date"], response.data


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_view_is_scored_and_its_reply_unchanged(make_gateway, view):
    gateway, bare = make_gateway(chat=False), Flask("bare")
    for app in (gateway.app, bare):
        app.post("/<path:anything>")(lambda anything, app=app: app.ensure_sync(view)())

    for path in (wire.CHAT.path, "/ask"):
        for content_type in (JSON, "application/x-www-form-urlencoded"):
            seen = observe(gateway.app, path, content_type=content_type)
            assert seen == observe(bare, path, content_type=content_type)
            assert seen[0] == "200 OK"
    assert [four_scores(entry) for entry in gateway.entries()] == [SCORES] * 4


def test_a_body_that_we_read_is_still_there_for_the_hosts_teardown(make_gateway):
    gateway, seen = make_gateway(chat=False), []
    gateway.app.post("/ask")(answered)
    gateway.app.teardown_request(lambda error: seen.append(request.get_data()))
    observe(gateway.app, "/ask")

    assert seen == [ASKED]
    assert outcomes(gateway) == ["scored"]


def test_an_earlier_hook_may_read_the_body_and_answer(make_gateway):
    def from_a_cache(app):
        app.before_request(lambda: answered() if request.stream.read() else None)

    gateway = make_gateway(from_a_cache)
    observe(gateway.app, wire.CHAT.path)
    assert outcomes(gateway) == ["scored"]


@pytest.mark.parametrize("compress_first", [True, False])
def test_flask_compress_on_either_side(make_gateway, compress_first):
    settings = {"COMPRESS_MIN_SIZE": 1, "COMPRESS_MIMETYPES": [JSON, "text/html"]}
    settings["COMPRESS_ALGORITHM_STREAMING"] = ["zstd", "br", "deflate"]
    gateway = make_gateway(Compress if compress_first else None, chat=False, **settings)
    bare = Flask("bare")
    bare.config.update(settings)
    for app in [bare] if compress_first else [bare, gateway.app]:
        Compress(app)
    for app in (gateway.app, bare):
        app.post("/complete")(answered)
        app.post("/stream")(with_a_generator_of_text)

    cases = [(path, e) for path in ("/complete", "/stream") for e in ("deflate", "br", "zstd")]
    for path, encoding in [*cases, ("/complete", "gzip")]:
        _, headers, body = observe(gateway.app, path, headers={"Accept-Encoding": encoding})
        _, bare_headers, bare_body = observe(bare, path, headers={"Accept-Encoding": encoding})
        assert ("Content-Encoding", encoding) in headers
        assert (headers, body[8:]) == (bare_headers, bare_body[8:])  # gzip begins with the time
    assert [four_scores(entry) for entry in gateway.entries()] == [SCORES] * 7


def test_a_compressed_request(relay):
    relay.send(ANSWERED, gzip.compress(ASKED), "/ask", {"Content-Encoding": "gzip"})
    assert four_scores(relay.entries()[0]) == SCORES


def test_blueprints_and_class_based_views_are_scored_unless_exempt(make_gateway):
    gateway = make_gateway(chat=False)
    outer, inner, other = (Blueprint(name, __name__) for name in ("outer", "inner", "other"))
    for blueprint in (inner, other):
        blueprint.post(f"/{blueprint.name}")(answered)
    outer.register_blueprint(inner)
    gateway.app.register_blueprint(gateway.quality.exempt(outer))
    gateway.app.register_blueprint(other)

    class Open(MethodView):
        def post(self):
            return answered()

    class Private(MethodView):
        post = gateway.quality.exempt(lambda self: answered())

    gateway.app.add_url_rule("/open", view_func=Open.as_view("open"))
    gateway.app.add_url_rule("/private", view_func=Private.as_view("private"))
    gateway.app.post("/view")(gateway.quality.exempt(lambda: answered()))
    for path in ("/inner", "/other", "/open", "/private", "/view"):
        assert observe(gateway.app, path, headers={"X-Request-Id": path})[2] == ANSWERED

    logged = [entry["extra_metadata"]["quality"]["request_id"] for entry in gateway.entries()]
    assert logged == ["/other", "/open"]


def test_two_apps_of_one_factory_keep_their_own_logs(tmp_path):
    quality = OutputQuality()

    def create(name):
        app = Flask(name, instance_path=str(tmp_path / name))
        app.config.update(SECRET_KEY=SECRET_KEY, OUTPUT_SCORING_ENABLED=True)
        app.post("/ask")(answered)
        quality.init_app(app)
        return Gateway(app, quality)

    first, second = create("first"), create("second")
    for gateway in (first, second, second):
        observe(gateway.app, "/ask")

    assert [len(gateway.entries()) for gateway in (first, second)] == [1, 2]
    quality.close()


def test_annotations_win_even_from_inside_a_stream(make_gateway):
    gateway = make_gateway(chat=False)

    @gateway.app.post("/ask")
    @stream_with_context
    def ask():
        annotate(org_id=7, provider="in-house", question="And the fee?")
        annotate(model_id="m2", context=[{"fee": "12.50 euros"}])
        yield from wire.CHAT.stream("The fee is 12.50 euros.")

    observe(gateway.app, "/ask")
    [entry] = gateway.entries()
    assert (entry["org_id"], entry["provider"], entry["model_id"]) == ("7", "in-house", "m2")
    assert four_scores(entry) == (1.0,) * 4


def test_the_provider_comes_from_the_mapping_then_the_name_then_the_format(make_relay):
    relay = make_relay(OUTPUT_QUALITY_PROVIDERS={"gpt-4o*": "azure-openai"})
    for model in ("gpt-4o-mini", "claude-sonnet-4-5", "m1"):
        relay.send(wire.dump({**wire.chat_reply(ANSWER), "model": model}))
    assert [e["provider"] for e in relay.entries()] == ["azure-openai", "anthropic", "openai"]


@pytest.mark.parametrize("has_manager", [True, False])
def test_the_organisation_is_a_verified_tokens_never_a_headers(make_relay, has_manager):
    relay = make_relay(JWTManager if has_manager else None)
    leaked = []
    relay.gateway.app.teardown_request(lambda error: leaked.extend(g))
    signed = bearer(org_id="acme")
    forged = {"Authorization": signed["Authorization"][:-6] + "AAAAAA"}
    for headers in (signed, forged, bearer(org_id="acme", exp=1), {"X-Org-Id": "acme"}):
        relay.send(sent=headers)

    assert leaked == [] or not has_manager
    assert [entry["org_id"] for entry in relay.entries()] == ["acme", *["unknown"] * 3]
