"""Does the source give a value for the thing that the claim gives it for?"""

from collections.abc import Mapping, Sequence

from flask_output_quality.scoring.calibrated.grounding.retrieval import Match, Slot
from flask_output_quality.scoring.text.sentences import Span

from .signals import Finding, Signals

FEATURES = {
    # How much better another value fits, and how much that ties the claimed one is lost by it.
    "misplaced": 1,
    "misplaced_fit": 1,
    "misplaced_date": 0,
    "partly_misplaced": 1,
    "misplaced_gain": 1,
    "misplaced_loss": -1,
    # The two have one key, in different records, or different keys in one record.
    "misplaced_beside": 1,
}
_WORTH_SHOWING = 0.15


def detect(
    in_reply: Span,
    holders: Sequence[Slot],
    others: Sequence[Slot],
    subject: Mapping[str, float],
    match: Match,
) -> Signals:
    """`holders` have the claimed value, and `others` have other values of its sort."""
    signals = Signals()
    holder = max(holders, key=lambda slot: slot.fit(subject))
    rivals = [slot for slot in others if any(_compete(slot, each) for each in holders)]
    rival = max(rivals, key=lambda slot: slot.fit(subject), default=None)
    if uncovered := _uncovered(holders, rivals, subject, match.claim.terms):
        signals.features = {"misplaced": 0.0, "partly_misplaced": uncovered}
    if rival is None or (best := rival.fit(subject)) <= holder.fit(subject):
        return signals
    gains = [subject.get(t, 0.0) * (tie - holder.ties.get(t, 0.0)) for t, tie in rival.ties.items()]
    gain = sum([each for each in gains if each > 0])
    loss = gain - best + holder.fit(subject)
    misplaced = (gain - loss) / (gain + 2 * loss + 0.15 * best)
    has_its_key = rival.clause.key is not None and rival.clause.key == holder.clause.key
    fitting = misplaced * share(rival, subject, match)
    signals.features |= {
        "misplaced": misplaced,
        "misplaced_fit": fitting,
        "misplaced_gain": gain / best,
        "misplaced_loss": loss / best,
        "misplaced_beside": misplaced * (has_its_key or rival.hit.place == holder.hit.place),
        "misplaced_date": rival.value.kind == "date" or rival.value.is_year,
    }
    if fitting > _WORTH_SHOWING:
        is_hours = rival.value.kind == "time"
        kind = "contradicted_hours" if is_hours else f"unsupported_{rival.value.kind}"
        span = match.span() if is_hours else in_reply
        signals.findings.append(Finding(kind, span, rival.hit.span_of(rival.clause), fitting))
    return signals


def _uncovered(
    holders: Sequence[Slot], rivals: Sequence[Slot], subject: Mapping[str, float], said: set[str]
) -> float:
    """The weightiest thing that has only other values: Friday, in "open 9 to 5 all week"."""
    tied = {term for slot in rivals for term, tie in slot.ties.items() if tie == 1 and term in said}
    tied.difference_update(*[slot.ties for slot in holders])
    weights = [subject.get(term, 0.0) for term in tied]
    return max(weights) / (max(subject.values()) or 1) if tied and subject else 0.0


def _compete(rival: Slot, holder: Slot) -> bool:
    """A value is mistaken for one beside it, or for its like in another record."""
    if rival.hit.part.is_own or bool(rival.value.unit) != bool(holder.value.unit):
        return False
    if rival.hit.passage.is_count or holder.hit.passage.is_count:
        return rival.hit.passage.is_count
    if rival.clause.key is None or holder.clause.key is None:
        return rival.clause.key is holder.clause.key and rival.hit.part is holder.hit.part
    is_near = rival.hit.passage.node.parent is holder.hit.passage.node.parent
    return rival.clause.key == holder.clause.key or (is_near and rival.hit.part is holder.hit.part)


def share(slot: Slot, subject: Mapping[str, float], match: Match) -> float:
    """How much of what the claim says of a value is tied to this slot, from 0 to 1."""
    known = {term: weight for term, weight in subject.items() if term in match.index.stated}
    own = {term: weight for term, weight in known.items() if term in match.claim.terms} or known
    return min(1.0, slot.fit(subject) / (sum(own.values()) or 1))
