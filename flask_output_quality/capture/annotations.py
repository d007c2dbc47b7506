"""What a view may tell us about the call that it is serving."""

from dataclasses import dataclass
from typing import Any

from flask import has_request_context, request

_KEY = "flask_output_quality.annotations"


@dataclass(slots=True)
class Annotations:
    org_id: object = None
    provider: object = None
    model_id: object = None
    context: Any = None
    question: Any = None


def annotate(
    *,
    org_id: object = None,
    provider: object = None,
    model_id: object = None,
    context: Any = None,
    question: str | None = None,
) -> None:
    """Say what the wire does not. Later calls add to earlier ones. It never raises."""
    if not has_request_context():
        return
    annotations = current_annotations()
    given = (org_id, provider, model_id, context, question)
    for name, value in zip(Annotations.__slots__, given, strict=True):
        if value is not None:
            setattr(annotations, name, value)


def current_annotations() -> Annotations:
    annotations: Annotations = request.environ.setdefault(_KEY, Annotations())
    return annotations
