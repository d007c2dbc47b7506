"""From the model's name on the wire to its name in the log, its provider and its price."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from flask_output_quality.formats import known_provider
from flask_output_quality.formats.providers import first_match
from flask_output_quality.settings.table import Options

_REMEMBERED = 1024
_MOST_NAMES_THAT_ONLY_FAILED = 100
# A date, or a version such as 0613 or 002.
_SNAPSHOT_SUFFIX = re.compile(r"[-@_](?:20\d\d-?\d\d-?\d\d|\d\d-20\d\d|[012]\d{3}|0\d\d)")


class KnownModel(NamedTuple):
    name: str
    provider: str | None
    #: The operator's.
    price: Mapping[str, float] | None


class SeenNames:
    """The names that one organisation has asked for. No other's entries depend on them."""

    def __init__(self) -> None:
        self._answered: dict[str, str] = {}
        self._only_failed: set[str] = set()

    def note_answer(self, asked_for: str, answered_by: str) -> None:
        stem = asked_for.removesuffix("-latest")
        if answered_by.startswith(stem) and _SNAPSHOT_SUFFIX.fullmatch(answered_by, len(stem)):
            logged_as = answered_by
        elif answered_by == asked_for:
            logged_as = asked_for
        else:  # a stand-in answered, which says nothing of the model that was asked for
            logged_as = self._answered.get(asked_for, asked_for)
        if asked_for in self._answered or len(self._answered) < _REMEMBERED:
            self._answered[asked_for] = logged_as

    def name_of_failure(self, asked_for: str) -> str:
        """An error names no model, and belongs beside the answers of that name's own snapshot."""
        if asked_for in self._answered:
            return self._answered[asked_for]
        # A caller who is refused can make up any number of names, and each would get its rollups.
        if len(self._only_failed) < _MOST_NAMES_THAT_ONLY_FAILED:
            self._only_failed.add(asked_for)
        return asked_for if asked_for in self._only_failed else "(other)"


class ModelCatalogue:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.look_up = lru_cache(_REMEMBERED)(self._look_up)
        self.seen_by = lru_cache(_REMEMBERED)(lambda org_id: SeenNames())

    def _look_up(self, wire_name: str) -> KnownModel:
        options = self._options
        name = first_match(options.model_aliases, wire_name) or wire_name
        provider = first_match(options.providers, wire_name, name) or known_provider(wire_name)
        return KnownModel(name, provider, first_match(options.prices, wire_name, name))
