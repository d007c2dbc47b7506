"""Fits a correction on the labelled replies whose text is kept, and applies it if it wins."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from flask_output_quality.errors import OutputQualityError
from flask_output_quality.pipeline.kept_text import read_kept_text, sample_in
from flask_output_quality.scoring.accepted_text import AcceptedText
from flask_output_quality.settings.live import EVERYONE
from flask_output_quality.storage.stores import correction_store, label_store

from .runtime import Runtime

if TYPE_CHECKING:
    from flask_output_quality.scoring.calibrated.correction_fit import Example

#: The latest so many replies are read, those with a label first.
MOST_REPLIES = 1000
_PROFILE = "calibrated"
_OF_TENANTS = ". Labels from a token that is confined to organisations count only for those"


def learn(runtime: Runtime, org_id: str, actor: str) -> dict[str, Any]:
    from flask_output_quality.scoring.calibrated.correction_fit import MIN_LABELS, trial

    if runtime.settings.current.profile != _PROFILE or "hallucination" in runtime.hooks.scorers:
        raise OutputQualityError("only the calibrated profile's own hallucination score can learn")
    database = runtime.database
    erasure_seen = correction_store.last_erasure(database)
    examples = dict(_examples(runtime, org_id))
    outcome = trial(list(examples.values()))
    labels = sum(example.is_by_person for example in examples.values())
    report = {
        "labels": labels,
        "verdicts": len(examples) - labels,
        "shipped": outcome.shipped._asdict(),
        "corrected": outcome.corrected._asdict(),
    }
    if outcome.refusal:
        hint = _OF_TENANTS if org_id == EVERYONE and labels < MIN_LABELS else ""
        return report | {"correction": None, "refusal": outcome.refusal + hint}
    correction = outcome.correction(runtime.scorers.get(_PROFILE).built_in.version)
    details = report | {"actor": actor, "sources": list(examples)}
    correction_store.save(
        database, runtime.keys, org_id, correction._asdict(), details, erasure_seen
    )
    runtime.services.settings_reader.refresh()
    return report | {"correction": correction.id, "refusal": None}


def undo(runtime: Runtime, org_id: str, actor: str) -> bool:
    was_there = correction_store.undo(runtime.database, runtime.keys, org_id, actor)
    runtime.services.settings_reader.refresh()
    return was_there


def _examples(runtime: Runtime, org_id: str) -> Iterator[tuple[str, "Example"]]:
    from flask_output_quality.scoring.calibrated.correction_fit import Example
    from flask_output_quality.scoring.calibrated.profile import shipped_claim_scores

    settings, cache = runtime.settings, runtime.scorers.get(_PROFILE).cache
    whose = None if org_id == EVERYONE else org_id
    for lesson in label_store.lessons(runtime.database, whose, MOST_REPLIES):
        content = read_kept_text(lesson.kept_text)
        accepted = AcceptedText(
            sample_in(content, lesson.org_id), settings.accepted_text(lesson.org_id)
        )
        sample = accepted.without_needless()
        if content["truncated"] or not (claim_scores := shipped_claim_scores(sample, cache)):
            continue
        threshold = settings.for_org(lesson.org_id).thresholds()["hallucination"]
        yield (
            lesson.event_id,
            Example.of(claim_scores, not lesson.good, lesson.is_by_person, threshold),
        )
