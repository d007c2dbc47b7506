"""Negation and opposites."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import permutations, takewhile
from typing import NamedTuple

from ....text.words import FUNCTION_TOKENS, stem, stems_of

_NEGATORS = stems_of("not lack unable")
NEGATIVE_WORDS = stems_of(
    """avoid refuse fail failure rarely seldom hardly barely little few stop prevent deny reject
    decline ban forbid forbidden free instead except only exclude lose miss doubt impossible
    inability absence unless until against"""
)
_CLAUSE_BREAKS = stems_of("but while however although though whereas because so which yet except")
_CLAUSE_BREAKS |= {";"}
_NEW_PREDICATE = stems_of("it they the there be have do offer provide can will also he she we you")
# "Parking is not available" denies the parking.
LIGHT_WORDS = stems_of(
    "available offered provided allowed accepted included permitted present currently typically "
    "history evidence sign longer"
)
_DENIALS = stems_of("unavailable absent disabled prohibited")
_TRIGGERS = _NEGATORS | _DENIALS | {"out", "rather"}

# Each line is a set of alternatives, split by slashes, that exclude one another.
_ALTERNATIVES = """
    increase rise raise grow growth gain climb boost expand / decrease fall drop decline reduce
        reduction shrink lower cut;
    more higher greater larger bigger above exceed / less fewer lower smaller below under;
    high / low; highest most maximum largest biggest / lowest least minimum smallest;
    large big huge / small tiny little; long longer / short shorter; wide / narrow;
    fast faster quick quickly / slow slower; early earlier / late later; before prior / after;
    open / close shut; start begin / end finish stop; old older / new young younger;
    good great excellent positive / bad poor terrible negative; better best improve / worse worst;
    strong stronger / weak weaker; easy simple / hard difficult complex; hot warm / cold cool;
    cheap cheaper inexpensive affordable / expensive costly pricey; wet / dry; heavy / light;
    accept approve agree allow permit grant / reject refuse deny decline forbid prohibit ban;
    win victory / lose defeat; profit gain / loss; buy purchase / sell; success succeed pass / fail;
    like love enjoy / dislike hate; happy pleased satisfied / sad angry upset disappointed;
    friendly polite / rude; support favor favour / oppose against; safe / dangerous risky;
    include add / exclude remove; enable / disable; arrive arrival / depart departure leave;
    true correct / false wrong; always often / rarely seldom; all / few; full / empty;
    public / private; inside indoor internal / outside outdoor external; import / export;
    optional voluntary / mandatory required compulsory; alive survive / die kill; present / absent;
    same similar / different; permanent / temporary; guilty / innocent; left / right; top / bottom;
    confirmed shipped / cancelled; delivered / pending;
    remember / forget;
    man male / woman female; father dad / mother mom; brother / sister; son / daughter;
    husband / wife; boy / girl; morning / afternoon / evening night; today / tomorrow / yesterday;
    north northern / south southern / east eastern / west western; sunny / cloudy / rainy;
    spring / summer / autumn / winter; minute / hour / day / week / month / year annual;
    red / blue / green / yellow / black / white / purple / brown / pink / grey gray
"""


def _opposites() -> dict[str, set[str]]:
    opposites: dict[str, set[str]] = defaultdict(set)
    for line in _ALTERNATIVES.split(";"):
        for these, those in permutations(map(stems_of, line.split("/")), 2):
            for term in these:
                opposites[term] |= those
    return dict(opposites)


OPPOSITES = _opposites()
_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")


@lru_cache(maxsize=10_000)
def opposites_of(term: str) -> frozenset[str]:
    """Listed opposites, and what a negating prefix would make of a word."""
    found = set(OPPOSITES.get(term, ()))
    for prefix in _PREFIXES:
        shortest = 3 if prefix == "un" else 5  # "impact" is not the reverse of "pact"
        if len(term) >= shortest:
            found.add(prefix + term)
        if term.startswith(prefix) and len(term) - len(prefix) >= shortest:
            found.add(term.removeprefix(prefix))
    return frozenset(found)


class Negation(NamedTuple):
    # The term that each negator bears on most directly, and all that any may reach.
    heads: frozenset[str] = frozenset()
    scope: frozenset[str] = frozenset()


_NO_NEGATION = Negation()


def negation_of(tokens: list[str]) -> Negation:
    if _TRIGGERS.isdisjoint(tokens):
        return _NO_NEGATION
    heads, scope = set(), set()
    for at, token in [(at, token) for at, token in enumerate(tokens) if token in _TRIGGERS]:
        before, after = "".join(tokens[max(0, at - 1) : at]), " ".join(tokens[at + 1 : at + 3])
        if token in _DENIALS:
            reach = list(_clause(tokens, at, -1))
        elif f"{token} {after}".startswith(("out of stock", "rather than")) or (
            token in _NEGATORS and not after.startswith((stem("only"), "just"))
        ):
            reach = list(_clause(tokens, at, 1))
            light = list(takewhile(LIGHT_WORDS.__contains__, reach))
            if not reach or (light and before == "be"):
                reach = [*_clause(tokens, at, -1), *light]
            else:
                reach = reach[len(light) :] + light
        else:
            continue
        heads.update(reach[:1])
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
