"""An upstream that answers in any provider's format, and a catch-all proxy to put before it."""

import requests
from flask import Flask, Response, request

from tests.support import wire


def upstream_app(answer_for):
    """`answer_for(request body)` gives the reply's text."""
    app = Flask(__name__)

    @app.post("/<path:path>")
    def answer(path):
        body = request.get_json(force=True)
        api = next(a for a in wire.APIS.values() if request.path in (a.path, a.stream_path))
        if request.path.endswith(":streamGenerateContent") and "alt" not in request.args:
            api = wire.APIS["gemini-array"]
        if request.path == api.stream_path or body.get("stream"):
            return Response(iter(api.stream(answer_for(body))), content_type=api.stream_type)
        return Response(wire.dump(api.reply(answer_for(body))), content_type="application/json")

    return app


def add_proxy(app, upstream_url):
    @app.post("/<path:path>")
    def proxy(path):
        upstream = requests.post(
            upstream_url + request.full_path, data=request.get_data(), stream=True, timeout=30
        )
        response = Response(
            upstream.iter_content(None), content_type=upstream.headers["Content-Type"]
        )
        response.call_on_close(upstream.close)
        return response
