"""The names and wordings that the dashboard takes from the server, so that it repeats none."""

from collections.abc import Iterable
from typing import Any

from flask_output_quality.scoring.checks.names import BUILT_IN_CHECKS
from flask_output_quality.scoring.dimensions import DIMENSION_TABLE, REASON_SENTENCES
from flask_output_quality.settings.table import Options, threshold_key

from .schemas.fields import Field, list_of, map_of, text


def vocabulary(options: Options, own_checks: Iterable[str]) -> dict[str, Any]:
    return {
        "dimensions": [
            dimension._asdict() | {"threshold_key": threshold_key(dimension.name)}
            for dimension in DIMENSION_TABLE
        ],
        "reasons": REASON_SENTENCES,
        "tag_keys": list(options.tags),
        "checks": [*BUILT_IN_CHECKS, *own_checks],
    }


def vocabulary_fields() -> dict[str, Field]:
    return {
        "dimensions": list_of(map_of()),
        "reasons": map_of(text()),
        "tag_keys": list_of(text()),
        "checks": list_of(text()),
    }
