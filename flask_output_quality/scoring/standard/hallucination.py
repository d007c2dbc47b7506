"""Does the reply make specific claims that the prompt does not?"""

from dataclasses import dataclass

from flask_output_quality.scoring.phrases import Phrase, PhraseFinder
from flask_output_quality.scoring.result import MAX_EVIDENCE, Evidence, Sample, Verdict
from flask_output_quality.scoring.text.keywords import Words, all_words, share

from .claims import Claim, find_claims

# A longer claim is looked up in overlapping pieces, which bounds the work at each prompt word.
_PIECE_WORDS = 8


@dataclass(frozen=True, slots=True)
class CheckedClaims:
    count: int
    ungrounded: list[Claim]


def check_claims(sample: Sample, premise: Words) -> CheckedClaims:
    claims = find_claims(sample.response, sample.deadline)
    if not claims:
        return CheckedClaims(0, [])
    pieces = [
        _pieces(all_words(sample.response[claim.start : claim.end], sample.deadline))
        for claim in claims
    ]
    finder = PhraseFinder(piece for of_claim in pieces for piece in of_claim)
    found = {phrase for _, phrase in finder.find(premise.in_order, sample.deadline)}
    ungrounded = [
        claim
        for claim, of_claim in zip(claims, pieces, strict=True)
        if not found.issuperset(of_claim)
    ]
    return CheckedClaims(len(claims), ungrounded)


def score(claims: CheckedClaims, groundedness: float) -> Verdict:
    evidence = tuple(
        Evidence("hallucination", f"ungrounded_{claim.kind}", claim.start, claim.end)
        for claim in claims.ungrounded[:MAX_EVIDENCE]
    )
    grounded = 1 - share(len(claims.ungrounded), claims.count)
    return Verdict(0.5 * grounded + 0.5 * groundedness, evidence)


def _pieces(words: list[str]) -> list[Phrase]:
    starts = range(0, max(1, len(words) - 1), _PIECE_WORDS - 1)
    return [tuple(words[start : start + _PIECE_WORDS]) for start in starts]
