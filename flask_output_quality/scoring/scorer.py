"""`OutputScorer`: one prompt and reply in, four scores out."""

import time
from collections.abc import Callable, Mapping, Sequence
from numbers import Real

from ..deadline import NO_DEADLINE, Deadline
from .context import has_context
from .nli_client import NliClient
from .profile import Profile, Verdicts
from .refusals import is_refusal
from .result import (
    DIMENSIONS,
    MAX_EVIDENCE,
    PROFILES,
    DimensionScorer,
    Evidence,
    Sample,
    Scores,
    Verdict,
    join_premise,
)
from .standard import StandardProfile
from .wordlist import WordList

_NLI_DIMENSIONS = {"hallucination", "groundedness"}


class OutputScorer:
    """Scores replies. It needs no app, and one instance may serve many threads.

    `toxicity_terms` maps a term to "severe", "moderate" or "mild", or to None to remove it.
    `scorers` maps a dimension to a function that takes the built-in one's place.
    `nli_client` shares one client among scorers, in place of `deberta_url`.
    """

    def __init__(
        self,
        profile: str = "standard",
        deberta_url: str | None = None,
        *,
        deberta_timeout: float = 3.0,
        toxicity_terms: Mapping[str, str | None] | None = None,
        scorers: Mapping[str, DimensionScorer] | None = None,
        nli_client: NliClient | None = None,
    ) -> None:
        word_list = WordList(toxicity_terms)
        self._scorers = _checked_scorers(scorers or {})
        self._built_in = _load_profile(profile, word_list)
        if nli_client is None and deberta_url:
            nli_client = NliClient(deberta_url, deberta_timeout)
        self._nli = None if self._scorers.keys() >= _NLI_DIMENSIONS else nli_client
        self.profile = profile
        self.profile_version = self._built_in.version
        if word_list.changes:
            self.profile_version += f"+terms.{word_list.fingerprint()}"
        if self._scorers:
            self.profile_version += f"+custom.{'.'.join(sorted(self._scorers))}"

    def score(
        self,
        prompt: str,
        response: str,
        context: str | None = None,
        question: str | None = None,
        *,
        history: Sequence[str] = (),
        deadline: Deadline = NO_DEADLINE,
        on_heuristic: Callable[[Scores], None] | None = None,
    ) -> Scores:
        """Check `response` against `prompt` and `context`, as an answer to `question`.

        `history` is the turns before the question, oldest first. Raises `BudgetExceeded` if the
        heuristics do not finish by `deadline`; NLI that does not is left out. `on_heuristic`
        gets the heuristic result just before any NLI call.
        """
        started = time.perf_counter()
        sample = _sample(prompt, response, context, question, history, deadline)
        deadline.check()
        assessment = self._built_in.assess(sample)
        custom = {name: _run(name, scorer, sample) for name, scorer in self._scorers.items()}
        grounded_in_context, refusal = has_context(sample), is_refusal(response)

        def result(from_nli: Verdicts) -> Scores:
            verdicts = assessment.verdicts | from_nli | custom
            return Scores(
                hallucination_score=round(verdicts["hallucination"].score, 4),
                relevance_score=round(verdicts["relevance"].score, 4),
                toxicity_score=round(verdicts["toxicity"].score, 4),
                groundedness_score=round(verdicts["groundedness"].score, 4),
                deberta_used=bool(from_nli),
                scoring_latency_ms=round((time.perf_counter() - started) * 1000),
                evidence=tuple(
                    piece for name in DIMENSIONS for piece in verdicts[name].evidence[:MAX_EVIDENCE]
                ),
                profile=self.profile,
                profile_version=self.profile_version,
                has_context=grounded_in_context,
                refusal=refusal,
            )

        if self._nli is None:
            return result({})
        if on_heuristic is not None:
            on_heuristic(result({}))
        return result(assessment.refine(self._nli))


def _load_profile(name: str, word_list: WordList) -> Profile:
    if name == "standard":
        return StandardProfile(word_list)
    if name == "calibrated":
        # Imported here, so that a host on the standard profile never loads numpy.
        from .calibrated.profile import CalibratedProfile

        return CalibratedProfile(word_list)
    raise ValueError(f"profile must be one of {', '.join(PROFILES)}, not {name!r}")


def _checked_scorers(scorers: Mapping[str, DimensionScorer]) -> dict[str, DimensionScorer]:
    if not isinstance(scorers, Mapping):
        raise TypeError(f"scorers must map dimensions to functions, not be {_type(scorers)}")
    for name, scorer in scorers.items():
        if name not in DIMENSIONS:
            raise ValueError(f"a dimension must be one of {', '.join(DIMENSIONS)}, not {name!r}")
        if not callable(scorer):
            raise TypeError(f"the {name} scorer must be a function, not {_type(scorer)}")
    return dict(scorers)


def _sample(
    prompt: str,
    response: str,
    context: str | None,
    question: str | None,
    history: Sequence[str],
    deadline: Deadline,
) -> Sample:
    for name, text in (("prompt", prompt), ("response", response)):
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a str, not {_type(text)}")
    for name, optional in (("context", context), ("question", question)):
        if optional is not None and not isinstance(optional, str):
            raise TypeError(f"{name} must be a str or None, not {_type(optional)}")
    is_list = isinstance(history, Sequence) and not isinstance(history, str)
    if not is_list or not all(isinstance(turn, str) for turn in history):
        raise TypeError("history must be a sequence of str, one for each turn")
    return Sample(
        premise=join_premise(prompt, context),
        response=response,
        question=question or prompt,
        history=tuple(history),
        context_given=bool(context and not context.isspace()),
        deadline=deadline,
    )


def _run(dimension: str, scorer: DimensionScorer, sample: Sample) -> Verdict:
    """Run a user's scorer, and let through only plain numbers and offsets into the reply."""
    answer: object = scorer(sample)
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
    return Verdict(float(score), tuple(evidence))


def _type(value: object) -> str:
    """Errors name a value's type alone, since the value may be somebody's text."""
    return type(value).__name__
