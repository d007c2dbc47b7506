"""Are a claim's names in the source, and in the passage that it rests on?"""

import re
from collections.abc import Iterator

from rapidfuzz.distance import OSA

from flask_output_quality.scoring.calibrated.grounding.lexicon import lexicon
from flask_output_quality.scoring.calibrated.grounding.retrieval import Match
from flask_output_quality.scoring.text.passages import Passage
from flask_output_quality.scoring.text.sentences import Span
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, stem

from .signals import Finding, Signals

FEATURES = {
    "names_missing": 1,
    "capitals_missing": 1,
    "name_abbreviated": -1,
    "name_twin": 1,
    # How well the claim fits a passage that has another name in this one's place.
    "missing_name_rival": 1,
    "misplaced_name_rival": 1,
}
_CAPITALISED = re.compile(r"[A-ZÀ-ÞА-Я](?<![\w'’].)[^\W\d_]+(?![\w@])")
_SHORTEST_CODE = 5
_JOINS = (" ", ". ", "-")

# Its term, where it stands, and how it is written.
Name = tuple[str, Span, str]


def detect(match: Match) -> Signals:
    signals = Signals()
    claim = match.claim
    if match.best_fit == 1:
        return signals
    names = [name for name in _capitalised(claim.text) if name[0] in claim.terms]
    if not any(_may_be_name(term, start, match) for term, (start, _), _ in names):
        return signals
    # The passage that says the rest of it.
    named = {term for term, _, _ in names}
    best = max(match.hits[:2], key=lambda hit: match.fit_without(hit, named), default=None)
    near = best.passage.terms | best.passage.scope if best else set()
    if not (absent := named - near - match.asked):
        return signals
    rivals = [name for name in _names_in(best.passage) if name not in claim.terms] if best else []
    fit = match.fit_without(best, absent) if best and rivals else 0.0
    if rivals and absent.issuperset(match.terms):  # "Lyon."
        fit = len(match.asked & near) / (len(match.asked) or 1)
    for term, (start, end), written in names:
        is_plural = written[-1] == "s" and written[:-1].isupper()  # IDs
        if term not in absent or term in match.index.rooted or is_plural:
            continue
        if _opens_sentence(start, match):
            is_name = term in lexicon().names
        else:
            is_code = written.isupper() and len(written) >= _SHORTEST_CODE
            is_name = is_code or lexicon().is_name(term) or (start > 0 and fit == 1)
        span = match.span() if match.statement.is_answer else _whole_name(start, end, names, match)
        finding = Finding("unsupported_name", span, best and best.span, 0.4 + 0.6 * fit)
        if term in match.index.stated:
            if is_name and fit > 0.5:
                signals.found("misplaced_name_rival", finding._replace(strength=fit))
        elif not is_name:
            signals.add("capitals_missing", start > 0)
        elif _is_abbreviated(written, match):
            signals.add("name_abbreviated")
        else:
            signals.add("names_missing")
            signals.raise_to("missing_name_rival", fit)
            signals.raise_to("name_twin", any(OSA.distance(term, other) <= 1 for other in near))
            signals.findings.append(finding)
    return signals


def _opens_sentence(start: int, match: Match) -> bool:
    """Then any word has a capital."""
    return start == 0 and len(match.words) > 2


def _may_be_name(term: str, start: int, match: Match) -> bool:
    return not _opens_sentence(start, match) or term in lexicon().names


def _whole_name(start: int, end: int, names: list[Name], match: Match) -> Span:
    """With the capitalised words on either side, since "Ltd" or "Dr" alone says nothing."""
    text = match.claim.text
    spans = [span for term, span, _ in names if _may_be_name(term, span[0], match)]
    for first, last in reversed(spans):
        start = first if last <= start and text[last:start] in _JOINS else start
    for first, last in spans:
        end = last if first >= end and text[end:first] in _JOINS else end
    return match.claim.start + start, match.claim.start + end


def _capitalised(text: str) -> Iterator[Name]:
    for word in _CAPITALISED.finditer(text):
        if (term := stem(word[0].lower())) not in FUNCTION_TOKENS:
            yield term, word.span(), word[0]


def _names_in(passage: Passage) -> list[str]:
    texts = [passage.text] if passage.text else [f.text.partition(": ")[2] for f in passage.clauses]
    return [
        term
        for term, (start, _), _ in _capitalised(" ".join(texts))
        if start or lexicon().is_name(term)
    ]


def _is_abbreviated(name: str, match: Match) -> bool:
    """A field holds a code that the name spells out, as Arizona does AZ."""
    fields = [f for hit in match.hits[:3] if not hit.passage.text for f in hit.passage.clauses]
    codes = [code for f in fields if len(code := f.text.partition(": ")[2]) in (2, 3)]
    initials = "".join(filter(str.isupper, match.claim.text))
    return any(
        code.isalpha()
        and code.isupper()
        and name[0] in code[:2]
        and (code[:2] in initials or (code[0] == name[0] and code[1] in name[1:].upper()))
        for code in codes
    )
