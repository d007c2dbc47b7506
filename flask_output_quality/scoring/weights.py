"""What all files of fitted weights have in common."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from flask_output_quality.errors import OutputQualityError

PACKAGE = Path(__file__).parents[1]
_SUFFIXES = (".py", ".txt", ".json", ".npz")


class WeightsMismatch(OutputQualityError):
    """A file of weights was fitted on other features than the code works out."""


def check_features(file_name: str, fitted_on: Sequence[str], computed: Sequence[str]) -> None:
    if list(fitted_on) != list(computed):
        difference = ", ".join(sorted(set(fitted_on) ^ set(computed))) or "their order"
        raise WeightsMismatch(
            f"{file_name} was fitted on other features than the code works out ({difference}):"
            " reinstall the package, or fit it again"
        )


@cache
def scoring_digest(package: Path = PACKAGE) -> str:
    """Changes with any code, list or weight that reads a call or scores it."""
    paths = [path for name in ("scoring", "formats") for path in (package / name).rglob("*")]
    digest = hashlib.sha256()
    for path in sorted(path for path in paths if path.suffix in _SUFFIXES):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:8]
