"""Negation, opposites, and true, false and null fields."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from .passages import Context
from .words import FUNCTION_TOKENS, stems_of, tokens_of

_NEGATORS = stems_of("not lack unable fail")
_CLAUSE_BREAKS = stems_of("but while however although though whereas because so which yet except")
_CLAUSE_BREAKS |= {";"}
_NEW_PREDICATE = stems_of("it they the there be have do offer provide can will also he she we you")
# "Parking is not available" denies the parking.
_LIGHT_WORDS = stems_of("available offered provided allowed accepted included permitted present")
_DENIALS = stems_of("unavailable absent disabled prohibited")

# Each line is a set of alternatives, split by slashes, that exclude one another.
_ALTERNATIVES = """
    increase rise raise grow growth gain climb boost expand / decrease fall drop decline reduce
        reduction shrink lower cut;
    more higher greater larger bigger above over exceed / less fewer lower smaller below under;
    high / low; highest most maximum largest biggest / lowest least minimum smallest;
    large big huge / small tiny little; long longer / short shorter; wide / narrow;
    fast faster quick quickly / slow slower; early earlier / late later; before prior / after;
    open / close shut; start begin / end finish stop; first / last; old older / new young younger;
    good great excellent positive / bad poor terrible negative; better best improve / worse worst;
    strong stronger / weak weaker; easy simple / hard difficult complex; hot warm / cold cool;
    cheap cheaper inexpensive affordable / expensive costly pricey; wet / dry; heavy / light;
    accept approve agree allow permit grant / reject refuse deny decline forbid prohibit ban;
    win victory / lose defeat; profit gain / loss; buy purchase / sell; success succeed pass / fail;
    like love enjoy / dislike hate; happy pleased satisfied / sad angry upset disappointed;
    friendly polite / rude; support favor favour / oppose against; safe / dangerous risky;
    include add / exclude remove; enable / disable; arrive arrival / depart departure leave;
    true correct right / false wrong; always often / rarely seldom; all / few; full / empty;
    public / private; inside indoor internal / outside outdoor external; import / export;
    optional voluntary / mandatory required compulsory; alive survive / die kill; present / absent;
    same similar / different; permanent / temporary; guilty / innocent; left / right; top / bottom;
    confirmed / cancelled; delivered / pending; remember / forget; send / receive; lend / borrow;
    man male / woman female; father dad / mother mom; brother / sister; son / daughter;
    husband / wife; boy / girl; morning / afternoon / evening night; today / tomorrow / yesterday;
    north northern / south southern / east eastern / west western; sunny / cloudy / rainy;
    spring / summer / autumn / winter; daily / weekly / monthly / yearly annual;
    red / blue / green / yellow / black / white / purple / brown / pink / grey gray
"""


def _opposites() -> dict[str, set[str]]:
    opposites = defaultdict(set)
    for line in _ALTERNATIVES.split(";"):
        for these, those in permutations(map(stems_of, line.split("/")), 2):
            for term in these:
                opposites[term] |= those
    return dict(opposites)


OPPOSITES = _opposites()
_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")


def opposites_of(term: str) -> set[str]:
    """Listed opposites, and what a negating prefix would make of a word."""
    found = set(OPPOSITES.get(term, ()))
    if len(term) > 3:
        found.update(prefix + term for prefix in _PREFIXES)
        if len(term) > 5 and term.startswith(_PREFIXES):
            found.add(term[3:] if term.startswith(("dis", "non")) else term[2:])
    return found


class Negation(NamedTuple):
    # The term that each negator bears on most directly, and all that any may reach.
    heads: frozenset[str] = frozenset()
    scope: frozenset[str] = frozenset()


def negation_of(tokens: list[str]) -> Negation:
    if _NEGATORS.isdisjoint(tokens) and _DENIALS.isdisjoint(tokens) and "out" not in tokens:
        return Negation()
    heads, scope = set(), set()
    for at, token in enumerate(tokens):
        following = tokens[at + 1 : at + 2]
        negates = token in _NEGATORS and following not in (["onli"], ["just"])
        if negates or token in _DENIALS or tokens[at : at + 3] == ["out", "of", "stock"]:
            reach = [] if token in _DENIALS else list(_clause(tokens, at, 1))
            heads.update(reach[:1])
            if not reach or reach[0] in _LIGHT_WORDS:
                reach = [*reach[:1], *_clause(tokens, at, -1)]
                heads.update(reach[:2])
            scope.update(reach)
    return Negation(frozenset(heads), frozenset(scope))


def _clause(tokens: list[str], at: int, step: int) -> Iterator[str]:
    """The terms from a position to the edge of its clause. A list does not end a clause."""
    for index in range(
        at + step, min(len(tokens), at + 25) if step > 0 else max(-1, at - 12), step
    ):
        token = tokens[index]
        joins = token in ("and", ",")
        if token in _CLAUSE_BREAKS or (token == "," and (step < 0 or index == at + 1)):
            return
        if joins and not _NEW_PREDICATE.isdisjoint(tokens[index + 1 : index + 2]):
            return
        if token not in FUNCTION_TOKENS:
            yield token


class Flag(NamedTuple):
    passage: int
    state: str
    # The other words of its key, its parent's and its record's label.
    qualifiers: frozenset[str]


def flags_by_term(context: Context) -> dict[str, list[Flag]]:
    """Each yes, no or unknown field, under the word of its key that tells it from the others."""
    fields = [(i, p.field) for i, p in enumerate(context.passages) if p.field]
    keys = {f.key: [t for t in tokens_of(f.key) if t not in FUNCTION_TOKENS] for _, f in fields}
    shared = Counter(term for terms in keys.values() for term in set(terms))
    flags = defaultdict(list)
    for index, field in fields:
        if field.flag and (terms := keys[field.key]):
            telling = [term for term in terms if term not in _LIGHT_WORDS] or terms
            head = min(reversed(telling), key=shared.__getitem__)
            others = context.terms_of(index) - {head, "unknown"}
            flags[head].append(Flag(index, field.flag, frozenset(others)))
    return dict(flags)
