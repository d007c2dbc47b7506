"""The NLI service's routes."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge

from ..scoring.nli_client import Pair

if TYPE_CHECKING:
    from .engine import NliEngine

MAX_BODY_BYTES = 8 * 2**20
MAX_PAIRS = 64


def create_app(engine: "NliEngine") -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.url_map.strict_slashes = False

    @app.post("/nli")
    def judge_one() -> dict[str, Any]:
        return asdict(engine.judge([_pair(_body(), "The body")])[0])

    @app.post("/nli/batch")
    def judge_many() -> dict[str, Any]:
        body = _body()
        items = body.get("pairs") if isinstance(body, dict) else None
        if not isinstance(items, list):
            raise BadRequest('The body must be an object whose "pairs" is a list.')
        if len(items) > MAX_PAIRS:
            raise RequestEntityTooLarge(f"Send at most {MAX_PAIRS} pairs, not {len(items)}.")
        pairs = [_pair(item, f"pairs[{index}]") for index, item in enumerate(items)]
        return {"results": [asdict(answer) for answer in engine.judge(pairs)]}

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {
            "status": "ok",
            "model": engine.model,
            "device": engine.device,
            "precision": engine.precision,
            "max_tokens": engine.max_tokens,
        }

    @app.errorhandler(HTTPException)
    def as_json(error: HTTPException) -> Response:
        reply = jsonify(error=error.name.lower().replace(" ", "_"), message=error.description)
        reply.status_code = error.code or 500
        reply.headers.extend(header for header in error.get_headers() if header[0] == "Allow")
        return reply

    return app


def _body() -> object:
    try:
        return request.get_json(force=True)
    except RequestEntityTooLarge:
        raise RequestEntityTooLarge(f"The body is over {MAX_BODY_BYTES // 2**20} MiB.") from None
    except (BadRequest, RecursionError):
        raise BadRequest("The body is not valid JSON.") from None


def _pair(item: object, where: str) -> Pair:
    if not isinstance(item, dict):
        raise BadRequest(f'{where} must be an object with "premise" and "hypothesis".')
    for key in ("premise", "hypothesis"):
        if not isinstance(item.get(key), str):
            raise BadRequest(f'{where} needs "{key}", as a string.')
    return item["premise"], item["hypothesis"]
