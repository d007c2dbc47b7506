"""The model service's routes."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import BadRequest, HTTPException, NotFound, RequestEntityTooLarge

from flask_output_quality.scoring.nli_protocol import NLI, Probabilities, Task, Texts

if TYPE_CHECKING:
    from .engine import NliEngine

MAX_BODY_BYTES = 8 * 2**20
MAX_PAIRS = 64


class Offer(NamedTuple):
    """An optional task, the model behind it, and the function that answers one item's texts."""

    task: Task
    model: str
    answer: Callable[..., Probabilities]


def create_app(engine: "NliEngine", offers: Sequence[Offer] = ()) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.url_map.strict_slashes = False
    offered = {offer.task.name: offer for offer in offers}

    @app.post("/nli")
    def judge_one() -> dict[str, Any]:
        premise, hypothesis = _texts(NLI, _body(), "The body")
        return asdict(engine.judge([(premise, hypothesis)])[0])

    @app.post("/nli/batch")
    def judge_many() -> dict[str, Any]:
        pairs = [(premise, hypothesis) for premise, hypothesis in _listed_texts(NLI, "pairs")]
        return {"results": [asdict(answer) for answer in engine.judge(pairs)]}

    @app.post("/tasks/<name>")
    def do_task(name: str) -> dict[str, Any]:
        if name not in offered:
            raise NotFound("This service does not offer that task. GET /health lists its tasks.")
        task, _, answer = offered[name]
        return {"results": [answer(*texts) for texts in _listed_texts(task, "items")]}

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {
            "status": "ok",
            "model": engine.model,
            "device": engine.device,
            "precision": engine.precision,
            "max_tokens": engine.max_tokens,
            "models": {NLI.name: engine.model} | {name: o.model for name, o in offered.items()},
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


def _listed_texts(task: Task, key: str) -> list[Texts]:
    body = _body()
    items = body.get(key) if isinstance(body, dict) else None
    if not isinstance(items, list):
        raise BadRequest(f'The body must be an object whose "{key}" is a list.')
    if len(items) > MAX_PAIRS:
        raise RequestEntityTooLarge(f"Send at most {MAX_PAIRS} {key}, not {len(items)}.")
    return [_texts(task, item, f"{key}[{index}]") for index, item in enumerate(items)]


def _texts(task: Task, item: object, where: str) -> Texts:
    if not isinstance(item, dict):
        wanted = " and ".join(f'"{key}"' for key in task.takes)
        raise BadRequest(f"{where} must be an object with {wanted}.")
    for key in task.takes:
        if not isinstance(item.get(key), str):
            raise BadRequest(f'{where} needs "{key}", as a string.')
    return tuple(item[key] for key in task.takes)
