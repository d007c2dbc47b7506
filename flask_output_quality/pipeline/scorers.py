"""One app's scorers: one for each profile, made when it is first needed."""

from collections.abc import Mapping

from flask_output_quality._util.shield import Shield
from flask_output_quality.errors import SettingError
from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.checks import Check
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.scoring.result import DimensionScorer
from flask_output_quality.scoring.scorer import nli_client_for
from flask_output_quality.scoring.wordlist import WordList
from flask_output_quality.settings.table import Options

# What the formulas of `standard` give a reply that shares nothing with its prompt.
_STANDARD_FLOORS = {"groundedness": 0.3, "hallucination": 0.15}


class Scorers:
    """The host may add to `own_scorers` and `own_checks` later, and then calls `forget`."""

    def __init__(
        self,
        options: Options,
        own_scorers: Mapping[str, DimensionScorer],
        own_checks: Mapping[str, Check],
        shield: Shield,
    ) -> None:
        try:
            if options.toxicity_terms:
                WordList(options.toxicity_terms)
        except ValueError as error:
            raise SettingError(f"OUTPUT_QUALITY_TOXICITY_TERMS: {error}") from None
        self._options = options
        self._own_scorers = own_scorers
        self._own_checks = own_checks
        self._shield = shield
        self._by_profile: dict[str, OutputScorer] = {}
        url = options.deberta_url
        self.nli = nli_client_for(url, options.deberta_timeout) if url else None

    def get(self, profile: str) -> OutputScorer:
        if profile not in self._by_profile:
            self._by_profile.setdefault(profile, self._make(profile))
        return self._by_profile[profile]

    def is_loaded(self, profile: str) -> bool:
        return profile in self._by_profile

    def forget(self) -> None:
        self._by_profile = {profile: self._make(profile) for profile in list(self._by_profile)}

    def lowest_scores(self, profile: str) -> dict[str, float]:
        """No score can fall below these as things are set, so no threshold up to them can trip."""
        floors = _STANDARD_FLOORS if profile == "standard" and self.nli is None else {}
        return {m: 0.0 if m in self._own_scorers else floors.get(m, 0.0) for m in DIMENSIONS}

    def close(self) -> None:
        if self.nli:
            self.nli.close()

    def _make(self, profile: str) -> OutputScorer:
        return OutputScorer(
            profile,
            toxicity_terms=self._options.toxicity_terms,
            scorers=self._own_scorers,
            nli_client=self.nli,
            cache_bytes=self._options.cache_bytes,
            checks=self._own_checks,
            on_check_error=lambda error: self._shield.report("a check", error),
        )
