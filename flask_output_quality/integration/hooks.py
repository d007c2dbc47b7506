"""What the host has registered on an `OutputQuality`. All of its apps share it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from flask import Blueprint

from flask_output_quality.formats import WireFormat
from flask_output_quality.pipeline.redaction import Redactor
from flask_output_quality.scoring.checks import Check
from flask_output_quality.scoring.result import DimensionScorer, Sample, Scores

#: Given a reply's scores and entry, returns None or anything that a view may return.
Guard = Callable[[Scores, dict[str, Any]], Any]
#: Gives a verdict by score, where True is good, or None.
SecondOpinion = Callable[[Sample], Mapping[str, bool] | None]


@dataclass
class Hooks:
    org_loader: Callable[[], object] | None = None
    admin_loader: Callable[[dict[str, Any]], object] | None = None
    redactor: Redactor | None = None
    guard: Guard | None = None
    second_opinion: SecondOpinion | None = None
    scorers: dict[str, DimensionScorer] = field(default_factory=dict)
    checks: dict[str, Check] = field(default_factory=dict)
    formats: list[WireFormat] = field(default_factory=list)
    exempt_blueprints: set[Blueprint] = field(default_factory=set)


#: Set on an exempt view. `functools.wraps` carries it through the host's other decorators.
EXEMPT_MARK = "_output_quality_exempt"
