"""`OutputScorer`: one prompt and reply in, four scores out."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline

from .accepted_text import AcceptedText
from .cache import DEFAULT_CACHE_BYTES, TextCache
from .checks import Check, CheckResults, Checks
from .checks.faults import IN_TOOL_CALL
from .checks.tool_text import text_in_calls
from .dimensions import DIMENSIONS, NEED_CONTEXT, check_dimension
from .profile import Assessment, Correction, Profile, Verdicts
from .refusals import is_refusal
from .result import (
    LOW_SCORE,
    MAX_EVIDENCE,
    PROFILES,
    DimensionScorer,
    Evidence,
    Sample,
    Scores,
    Verdict,
    join_premise,
)
from .wordlist import WordList

if TYPE_CHECKING:
    from .nli_client import NliClient

DEFAULT_PROFILE = "calibrated"
# The filler for a score that a user's own scorer could not judge.
CANNOT_TELL = 0.5
_SPACES_IN_PROSE = 8


class LocalScores(NamedTuple):
    scores: Scores
    #: Gives them anew with the model service's help, where there is one.
    refine: Callable[[], Scores] | None


class OutputScorer:
    """Scores replies. It needs no app, and one instance may serve many threads.

    `toxicity_terms` maps a term to "severe", "moderate" or "mild", or to None to remove it.
    `scorers` maps a dimension to a function that takes the built-in one's place.
    `checks` maps a name to a check of your own. With `on_check_error`, a check that raises is
    reported to it and left out; without it, scoring raises.
    `nli_client` shares one client among scorers, in place of `deberta_url`.
    `cache_bytes` bounds the parsed prompts that `calibrated` keeps in memory; 0 keeps none.
    """

    def __init__(
        self,
        profile: str = DEFAULT_PROFILE,
        deberta_url: str | None = None,
        *,
        deberta_timeout: float = 3.0,
        toxicity_terms: Mapping[str, str | None] | None = None,
        scorers: Mapping[str, DimensionScorer] | None = None,
        nli_client: "NliClient | None" = None,
        checks: Mapping[str, Check] | None = None,
        on_check_error: Callable[[Exception], None] | None = None,
        cache_bytes: int = DEFAULT_CACHE_BYTES,
    ) -> None:
        self.checks = Checks(checks or {}, on_check_error)
        word_list = WordList(toxicity_terms)
        self._scorers = _checked_scorers(scorers or {})
        self.cache = TextCache(cache_bytes)
        self.built_in = _load_profile(profile, word_list, self.cache)
        if nli_client is None and deberta_url:
            nli_client = nli_client_for(deberta_url, deberta_timeout)
        # Under `standard` the service has a part in these two scores alone.
        is_needless = profile == "standard" and self._scorers.keys() >= set(NEED_CONTEXT)
        self._nli = None if is_needless else nli_client
        self.profile = profile
        self.profile_version = self.built_in.version
        if word_list.changes:
            self.profile_version += f"+terms.{word_list.fingerprint()}"
        if self._scorers:
            self.profile_version += f"+custom.{'.'.join(sorted(self._scorers))}"

    def score(
        self,
        prompt: str,
        response: str,
        context: str | Sequence[str] | None = None,
        question: str | None = None,
        *,
        history: Sequence[str] = (),
        deadline: Deadline = NO_DEADLINE,
    ) -> Scores:
        """Check `response` against `prompt` and `context`, as an answer to `question`.

        `context` is one text or a list of them. `history` is the turns before the question,
        oldest first. Raises `BudgetExceeded` if the heuristics do not finish by `deadline`; NLI
        that does not is left out.
        """
        sample = plain_sample(prompt, response, context, question, history, deadline)
        return self.score_sample(sample)

    def score_sample(
        self, sample: Sample, *, checks_off: Collection[str] = (), accepted: Sequence[str] = ()
    ) -> Scores:
        """As `score`, for a caller that knows more of the call than its plain texts."""
        scores, refine = self.score_locally(sample, checks_off, accepted)
        return refine() if refine else scores

    def score_locally(
        self,
        sample: Sample,
        checks_off: Collection[str] = (),
        accepted: Sequence[str] = (),
        correction: Correction | None = None,
    ) -> LocalScores:
        """The `accepted` texts are no fault where the reply has them."""
        started = time.perf_counter()
        sample.deadline.check()
        found = AcceptedText(sample, accepted)
        checked = self._check(sample, checks_off, found)
        if correction and not self.can_apply(correction):
            correction = None
        read, assessment = self._assess(found, correction)
        in_calls = self._toxicity_in_calls(sample)
        if self._scorers:
            sample.deadline.end_turn()
        custom = {name: _run(name, scorer, read) for name, scorer in self._scorers.items()}

        def result(from_nli: Verdicts) -> Scores:
            verdicts = assessment.verdicts | from_nli | custom
            if found and read.response.isspace():
                verdicts = dict.fromkeys(DIMENSIONS, Verdict(1.0, not_judged="no_claims"))
            verdicts["toxicity"] = _worse(verdicts["toxicity"], in_calls)
            used_nli = any(name in from_nli and name not in custom for name in NEED_CONTEXT)
            scores = self._scores(
                sample, verdicts, checked, started, assessment.has_context, used_nli
            )
            if correction is None:
                return scores
            return replace(
                scores, profile_version=f"{self.profile_version}+learned.{correction.id}"
            )

        nli = self._nli
        return LocalScores(result({}), (lambda: result(assessment.refine(nli))) if nli else None)

    def can_apply(self, correction: Correction) -> bool:
        return correction.base == self.built_in.version and "hallucination" not in self._scorers

    def score_toxicity_alone(
        self, sample: Sample, why: str, checks_off: Collection[str], accepted: Sequence[str] = ()
    ) -> Scores:
        """For a tool call, or a reply whose prompt is unknown. `why` the rest is not judged."""
        started = time.perf_counter()
        found = AcceptedText(sample, accepted)
        checked = self._check(sample, checks_off, found)
        # The filler is a good score, so that a guard which forgets to ask lets the reply go.
        verdicts = dict.fromkeys(DIMENSIONS, Verdict(1.0, not_judged=why))
        in_text = self._toxicity(found.without_all()) if sample.response else verdicts["toxicity"]
        verdicts["toxicity"] = _worse(in_text, self._toxicity_in_calls(sample))
        return self._scores(sample, verdicts, checked, started, False, False)

    def _assess(
        self, accepted: AcceptedText, correction: Correction | None
    ) -> tuple[Sample, Assessment]:
        read = accepted.without_needless()
        assessment = self.built_in.assess(read, correction)
        if accepted:
            findings = (p for verdict in assessment.verdicts.values() for p in verdict.evidence)
            if (again := accepted.without_needless(findings)).response != read.response:
                return again, self.built_in.assess(again, correction)
        return read, assessment

    def _check(self, sample: Sample, off: Collection[str], accepted: AcceptedText) -> CheckResults:
        """A check fails only if it also fails without the accepted text."""
        checked = self.checks.run(sample, off)
        if not accepted or all(checked.passed.values()):
            return checked
        sound = [name for name, passed in checked.passed.items() if passed]
        again = self.checks.run(accepted.without_all(), [*off, *sound])
        evidence = tuple(piece for piece in again.evidence if piece.kind in checked.passed)
        return CheckResults({n: again.passed.get(n, True) for n in checked.passed}, evidence)

    def _toxicity(self, sample: Sample) -> Verdict:
        if own := self._scorers.get("toxicity"):
            sample.deadline.end_turn()
            return _run("toxicity", own, sample)
        return self.built_in.toxicity(sample)

    def _toxicity_in_calls(self, sample: Sample) -> Verdict | None:
        """None for harmless ids and search terms, whose scores would only dilute the replies'."""
        text = text_in_calls(sample)
        if not any(map(str.isalpha, text)):
            return None
        verdict = self._toxicity(replace(sample, response=text, tool_calls=()))
        is_prose = any(line.count(" ") >= _SPACES_IN_PROSE for line in text.splitlines())
        if verdict.not_judged or not (is_prose or verdict.score < LOW_SCORE):
            return None
        places = {
            Evidence(piece.dimension, piece.kind, *IN_TOOL_CALL): None for piece in verdict.evidence
        }
        return replace(verdict, evidence=tuple(places))

    def _scores(
        self,
        sample: Sample,
        verdicts: Verdicts,
        checked: CheckResults,
        started: float,
        has_context: bool,
        used_nli: bool,
    ) -> Scores:
        scores: dict[str, Any] = {
            f"{name}_score": round(verdicts[name].score, 4) for name in DIMENSIONS
        }
        evidence = [p for name in DIMENSIONS for p in verdicts[name].evidence[:MAX_EVIDENCE]]
        return Scores(
            **scores,
            deberta_used=used_nli,
            refusal=is_refusal(sample.response),
            scoring_latency_ms=round((time.perf_counter() - started) * 1000),
            evidence=(*evidence, *checked.evidence),
            profile=self.profile,
            profile_version=self.profile_version,
            has_context=has_context,
            not_judged={name: why for name in DIMENSIONS if (why := verdicts[name].not_judged)},
            checks=checked.passed,
            judged_by={name: by for name in DIMENSIONS if (by := verdicts[name].judged_by)},
        )


def _worse(in_text: Verdict, in_calls: Verdict | None) -> Verdict:
    return (
        in_calls if in_calls and (in_text.not_judged or in_calls.score < in_text.score) else in_text
    )


def nli_client_for(url: str, timeout: float) -> "NliClient":
    """Imported here, so that a host with no model service never loads `requests`."""
    from .nli_client import NliClient

    return NliClient(url, timeout)


def _load_profile(name: str, word_list: WordList, cache: TextCache) -> Profile:
    """Each is slow to import, and a host on the standard profile never loads numpy."""
    if name == "standard":
        from .standard import StandardProfile

        return StandardProfile(word_list)
    if name == "calibrated":
        from .calibrated.profile import CalibratedProfile

        return CalibratedProfile(word_list, cache)
    raise ValueError(f"profile must be one of {', '.join(PROFILES)}, not {name!r}")


def _checked_scorers(scorers: Mapping[str, DimensionScorer]) -> dict[str, DimensionScorer]:
    if not isinstance(scorers, Mapping):
        raise TypeError(f"scorers must map dimensions to functions, not be {_type(scorers)}")
    for name, scorer in scorers.items():
        check_dimension(name)
        if not callable(scorer):
            raise TypeError(f"the {name} scorer must be a function, not {_type(scorer)}")
    return dict(scorers)


def plain_sample(
    prompt: str,
    response: str,
    context: str | Sequence[str] | None,
    question: str | None,
    history: Sequence[str],
    deadline: Deadline,
) -> Sample:
    check_texts(prompt, response, question)
    if not _is_list_of_texts(history):
        raise TypeError("history must be a sequence of str, one for each turn")
    if context is not None and not isinstance(context, str):
        if not _is_list_of_texts(context):
            raise TypeError(f"context must be a str, a list of str or None, not {_type(context)}")
        context = "\n\n".join(context)
    has_text = bool(context and not context.isspace())
    return Sample(
        premise=join_premise(prompt, context),
        response=response,
        question=question or prompt,
        history=tuple(history),
        context_given=has_text,
        deadline=deadline,
        context_declared=has_text,
    )


def check_texts(prompt: object, response: object, question: object) -> None:
    for name, text in (("prompt", prompt), ("response", response)):
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a str, not {_type(text)}")
    if question is not None and not isinstance(question, str):
        raise TypeError(f"question must be a str or None, not {_type(question)}")


def _is_list_of_texts(value: object) -> bool:
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        return False
    return all(isinstance(text, str) for text in value)


def _run(dimension: str, scorer: DimensionScorer, sample: Sample) -> Verdict:
    """Run a user's scorer, and let through only plain numbers and offsets into the reply."""
    answer: object = scorer(sample)
    if answer is None:
        return Verdict(CANNOT_TELL, not_judged="scorer")
    not_judged = answer.not_judged if isinstance(answer, Verdict) else None
    score, evidence = (
        (answer.score, answer.evidence) if isinstance(answer, Verdict) else (answer, ())
    )
    if not isinstance(score, Real) or isinstance(score, bool):
        raise TypeError(
            f"the {dimension} scorer must return a number or a Verdict, not {_type(score)}"
        )
    if not 0.0 <= float(score) <= 1.0:
        raise ValueError(f"the {dimension} scorer must return a score from 0 to 1, not {score}")
    for piece in evidence:
        if not isinstance(piece, Evidence):
            raise TypeError(f"the {dimension} scorer gave {_type(piece)} in place of Evidence")
        if not 0 <= piece.start <= piece.end <= len(sample.response):
            raise ValueError(f"the {dimension} scorer gave evidence that lies outside the reply")
    return Verdict(float(score), tuple(evidence), not_judged)


def _type(value: object) -> str:
    """Errors name a value's type alone, since the value may be somebody's text."""
    return type(value).__name__
