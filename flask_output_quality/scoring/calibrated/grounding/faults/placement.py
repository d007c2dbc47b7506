"""A value that the context gives for another thing is no support."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....text.words import FUNCTION_TOKENS
from ..comparison import ClaimedValue, Comparison
from ..reading import DAY_TERMS
from ..values import Value, is_value, number_key
from ..values.units import may_be_alike
from .slots import Slot, Slots, clauses_of

_ONE = number_key(1)
_MOST_HOLDERS = 20
_MOST_PEERS = 20
_MOST_RIVALS = 8
_MOST_RECORDS = 4
_REACH = 12
_FEWEST_WORDS = 2
_MOST_TERMS_OF_A_LOOK_UP = 5


class Subject(NamedTuple):
    """What a claim gives a value for, as far as the context has the words."""

    # The terms of the value's own clause or column.
    near: set[str]
    # Those of the rest of the claim and of its headings.
    far: set[str]

    def touches(self, slot: Slot) -> bool:
        """A record is often named at the start of a line, or in the heading above it."""
        return self.fit(slot) > 0 if slot.field else not slot.own.isdisjoint(self.near)

    def fit(self, slot: Slot) -> float:
        return sum(map(slot.level, self.near)) + sum(map(slot.level, self.far)) / 2


class Misplacement(NamedTuple):
    rival: Slot
    # The terms that the rival has and the value's own places lack.
    deciding: set[str]
    is_plain: bool


def subjects_of(comparison: Comparison, question_terms: set[str]) -> list[Subject]:
    """One for each of the claim's values."""
    claim, known = comparison.claim, comparison.context.terms
    if _ONE in claim.tokens and all(value.keys[0] != _ONE for value in claim.values):
        known = known - {_ONE}  # "the black one" is not about a 1
    measures = {value.keys[0] for value in claim.values if not value.is_label}
    everything = ({*claim.scope, *claim.tokens} & known) - FUNCTION_TOKENS - measures
    is_bare = len(comparison.words.keys() & claim.tokens) < _FEWEST_WORDS and not claim.scope
    subjects = []
    clauses = list(zip(claim.values, clauses_of(claim.tokens, claim.values), strict=True))
    for value, near in clauses:
        peers = [(other, terms) for other, terms in clauses[:_MOST_PEERS] if is_alike(value, other)]
        if claim.columns:
            column = claim.text.count("|", 0, value.start)
            near = set(claim.columns[min(column, len(claim.columns) - 1)])
        elif len(peers) == 1:
            if near <= measures:  # as in "It peaked in 2022, at $702"
                near = near | everything
            if is_bare:  # "340 litres." is about whatever was asked
                near = near | question_terms
        peer_keys = {other.keys[0] for other, _ in peers}
        near = (near & known) - peer_keys - (set() if value.is_label else measures)
        # What stands beside another value of the same sort is that one's subject.
        of_peers = peer_keys.union(*[terms for _, terms in peers if not claim.columns])
        if value.kind == "id":  # the id before it was another thing's
            of_peers.update(filter(is_value, claim.scope))
        subjects.append(Subject(near, everything - near - of_peers))
    return subjects


def is_alike(value: Value, other: Value) -> bool:
    """Could one stand in the other's place?"""
    if value.kind != other.kind or value.is_year != other.is_year:
        return False
    return may_be_alike(value.unit, other.unit) and value.is_label == other.is_label


def misplacement(
    comparison: Comparison, claimed: ClaimedValue, subject: Subject, slots: Slots
) -> Misplacement | None:
    """Another value that fits the subject in every way that this one does, and in some more."""
    value, _, key = claimed
    holding = comparison.context.holders(key)
    if not subject.near or len(holding) > _MOST_HOLDERS:
        return None
    holders = [
        slot
        for index in holding
        for slot in slots.of(index)
        if key in slot.value.keys or key in slot.value.parts
    ]
    # Most values stand where they belong, and then no rival can fit better.
    if not holders or any(_fits_wholly(holder, subject) for holder in holders):
        return None
    places = [*comparison.passages, *_same_key_elsewhere(comparison, holders[0])]
    has_unit = bool(value.unit or holders[0].value.unit)
    rivals = [
        slot
        for index in dict.fromkeys(places)
        for slot in slots.of(index)
        if key not in slot.own
        and subject.touches(slot)
        and is_alike(value, slot.value)
        and (slot.field or bool(slot.value.unit) == has_unit)
    ]
    if len(rivals) > 1:
        rivals.sort(key=subject.fit, reverse=True)
    claimed_keys = {other.key for other in comparison.values}
    for rival in rivals[:_MOST_RIVALS]:
        is_claimed = not claimed_keys.isdisjoint((*rival.value.keys, *rival.value.parts))
        if not is_claimed and _is_named_beside(rival, holders, subject):
            return Misplacement(rival, set(rival.field.key_terms if rival.field else ()), False)
        if all(_gain(rival, holder, subject, is_claimed) for holder in holders):
            is_plain = all(_is_plain(rival, holder, subject, comparison) for holder in holders)
            return Misplacement(rival, _gain(rival, holders[0], subject, is_claimed), is_plain)
    return None


def _same_key_elsewhere(comparison: Comparison, holder: Slot) -> Iterator[int]:
    """The holder's key in the records that the claim names. The claim seldom says "price"."""
    passages = comparison.context.passages
    if not holder.field:
        return
    for index in comparison.passages[:_MOST_RECORDS]:
        if named := passages[index].field:
            for other in range(max(0, index - _REACH), min(len(passages), index + _REACH)):
                field = passages[other].field
                if field and field.record is named.record and field.key == holder.field.key:
                    yield other


def _fits_wholly(holder: Slot, subject: Subject) -> bool:
    return subject.near <= holder.own and (not holder.field or all(map(holder.level, subject.far)))


def _is_named_beside(rival: Slot, holders: list[Slot], subject: Subject) -> bool:
    """One value is claimed for several keys of a record, and this key has another."""
    field = rival.field
    if not (field and field.key_terms and field.key_terms <= subject.near):
        return False
    return all(
        holder.field and holder.field.record is field.record and holder.field.key != field.key
        for holder in holders
    ) and any(holder.field and holder.field.key_terms <= subject.near for holder in holders)


def _gain(rival: Slot, holder: Slot, subject: Subject, is_claimed: bool) -> set[str]:
    """The terms for which the rival fits better. None, if the holder fits better for any."""
    gain = {term for term in subject.near if rival.level(term) > holder.level(term)}
    losses = [term for term in subject.near if holder.level(term) > rival.level(term)]
    # In "open on Monday at 9, and on Friday at 10", the first clause has words for both.
    is_elliptic = rival.passage == holder.passage and holder.value.start < rival.value.start
    if losses and not (is_elliptic and _picks_out(gain) and not _picks_out(losses)):
        return set()
    if any(holder.level(term) and not rival.level(term) for term in subject.far):
        return set()
    if not is_claimed and rival.field and holder.field and rival.field.key == holder.field.key:
        gain |= {term for term in subject.far if rival.level(term) and not holder.level(term)}
    return gain


def _picks_out(terms: Iterable[str]) -> bool:
    return any(is_value(term) or term in DAY_TERMS for term in terms)


def _is_about_something_else(
    rival: Slot, holder: Slot, subject: Subject, comparison: Comparison
) -> bool:
    """The value's place has words of its own, and none of the subject's. The rival has those."""
    if subject.fit(holder) or all(map(is_value, holder.own)) or len(comparison.novel) > 2:
        return False
    if rival.field and holder.field:
        is_comparable = rival.value.is_small_count == holder.value.is_small_count
        return is_comparable and subject.near <= rival.own
    # A longer sentence may say the same as the holder in other words.
    is_short = len(comparison.terms) <= _MOST_TERMS_OF_A_LOOK_UP and len(comparison.values) == 1
    return is_short and 2 * len(subject.near & rival.own) >= len(subject.near)


def _is_plain(rival: Slot, holder: Slot, subject: Subject, comparison: Comparison) -> bool:
    """Are the two places of one pattern, so that only their subjects tell them apart?"""
    if _is_about_something_else(rival, holder, subject, comparison):
        return True
    if rival.field and holder.field:
        ours, theirs = holder.field, rival.field
        same_key = (ours.key, ours.record.key) == (theirs.key, theirs.record.key)
        is_named = rival.field.key_terms <= subject.near | subject.far
        return same_key or (is_named and rival.field.record is holder.field.record)
    if rival.field or holder.field:
        return False
    if rival.passage == holder.passage and _picks_out(rival.own & subject.near - holder.own):
        return _picks_out(holder.own - rival.own - {holder.value.keys[0]})
    # The holder is about something that the claim does not speak of, and the rival is not.
    said = subject.near | subject.far
    unsaid = [
        {term for term in slot.own if not is_value(term) or slot.value.keys[0] != term} - said
        for slot in (rival, holder)
    ]
    may_be_elliptic = rival.passage == holder.passage and rival.value.start < holder.value.start
    if may_be_elliptic and unsaid[0] - unsaid[1]:
        return False
    is_whole = all(map(rival.level, subject.near)) and len(comparison.novel) <= 2
    return is_whole and bool(unsaid[1] - unsaid[0]) and len(unsaid[0] ^ unsaid[1]) <= 4
