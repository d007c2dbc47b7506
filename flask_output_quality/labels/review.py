"""The review queue of one score, and what its labels say, for one window and set of filters."""

import random
from collections import Counter, defaultdict
from typing import Any

from flask_output_quality._util.times import to_text
from flask_output_quality.reports.aggregates import Reports
from flask_output_quality.reports.calls import rounded
from flask_output_quality.settings.table import Options
from flask_output_quality.storage.log.filters import Filters
from flask_output_quality.storage.stores import label_store
from flask_output_quality.storage.stores.label_store import Draw, ScoredReply, standing

from . import strata
from .estimator import Labelled, StratifiedSample, by_band, labels_needed, split_of
from .population import Population
from .strata import BANDS, EDGES, band_of

# A reviewer may skip a few replies. Where more are passed over, those with a label were chosen.
_LEAST_ANSWERED = 2 / 3
# So many skips in a row choose nothing, if so many labels then follow.
_FRESH_START = 10


class Review:
    def __init__(self, reports: Reports, metric: str, options: Options) -> None:
        self._reports = reports
        self._metric = metric
        self._scope = label_store.Scope(reports.database, metric, reports.window, reports.filters)
        self._population = Population(reports, metric, options)
        self._sizes = self._population.sizes
        self._by_reviewer = self._scope.labels()
        self._labels = {id: standing(labels).good for id, labels in self._by_reviewer.items()}
        self._opinions = self._scope.opinions()
        self._read_draws()

    def _read_draws(self) -> None:
        filters = self._reports.filters
        # A draw from a narrower choice of replies, such as one organisation's, would bias this one.
        first: dict[tuple[str, Filters], Draw] = {}
        for draw in (draw for draw in self._scope.draws() if draw.filters.takes_in(filters)):
            first.setdefault((draw.event_id, draw.filters), draw)  # two may draw at one moment
        self._draws = list(first.values())
        drawn = self._scope.drawn_replies({draw.event_id for draw in self._draws})
        self._drawn = {id: reply for id, reply in drawn.items() if self._population.includes(reply)}
        # Working through a part of a wider queue would bias that one, so each has its own replies.
        self._own = {
            draw.event_id: draw
            for draw in self._draws
            if draw.filters == filters and draw.event_id in self._drawn
        }

    def next_replies(self, reviewer: str, limit: int) -> list[str]:
        """Their event ids. The same ones come first until they have been labelled or skipped."""

        def waiting() -> list[Draw]:
            return [
                d for d in self._own.values() if d.event_id not in self._labels and not d.skipped_by
            ]

        wanted = limit - sum(draw.reviewer == reviewer for draw in waiting())
        if wanted > 0:
            self._draw(reviewer, wanted)
            self._read_draws()
        # When nothing is left to draw, others' replies are dealt from the end that they reach last.
        dealt = [draw for draw in waiting() if draw.reviewer == reviewer] or waiting()[::-1]
        return [draw.event_id for draw in dealt[:limit]]

    def labelled_by_another(self, reviewer: str, limit: int) -> list[str]:
        """Some replies whose one label is somebody else's."""
        ids = [
            event_id
            for event_id, (label, *more) in self._by_reviewer.items()
            if not more and label.author != reviewer
        ]
        return random.SystemRandom().sample(ids, min(limit, len(ids)))

    def labelled_count(self) -> int:
        return len(self._sample())

    def agreement(self) -> dict[str, Any]:
        labels, population = self._sample(), self._population
        threshold = self._reports.thresholds()[self._metric]
        judged = self._judged()
        needed = labels_needed(self._sizes, list(labels.values()), judged)
        others = Counter(good for id, good in self._labels.items() if id not in labels)
        verdicts = [{one.good for one in its} for its in self._by_reviewer.values() if len(its) > 1]
        report: dict[str, Any] = {
            "metric": self._metric,
            "labels": len(labels),
            "labels_needed": needed,
            "threshold": threshold,
            "flagged_share": population.flagged_share,
            "flagged_only": population.is_flagged_only,
            "other_labels": {"good": others[True], "bad": others[False]},
            "reviewer_agreement": {
                "replies": len(verdicts),
                "agreed": sum(len(its) == 1 for its in verdicts),
            },
            "second_opinion": self._second_opinion(),
            "feedback": self._scope.feedback_counts(),
            **dict.fromkeys(("precision", "recall", "suggested_threshold")),
            **dict.fromkeys(("true_bad_share", "true_bad_share_interval")),
        }
        if needed or not labels or not any(self._sizes):
            return report
        sample = StratifiedSample(self._sizes, list(labels.values()), judged)
        precision, recall = sample.precision_and_recall(threshold)
        report["precision"] = precision and round(precision, 4)
        if population.is_flagged_only:
            return report
        return report | {
            "recall": recall and round(recall, 4),
            "suggested_threshold": sample.best_threshold(threshold),
            "true_bad_share": round(sample.bad_share(), 4),
            "true_bad_share_interval": rounded(sample.bad_share_interval()),
        }

    def _draw(self, reviewer: str, wanted: int) -> None:
        """A reply that already has a label can be drawn too, and is then not asked about again.

        Were it passed over, labels that somebody chose to give would thin out their own kind.
        """
        most = wanted + len(self._labels) + len(self._own) + len(self._opinions)
        drawn: list[Counter[bool | None]] = [Counter() for _ in BANDS]
        for draw in self._own.values():
            drawn[draw.band][self._is_disputed(draw.event_id)] += 1
        splits = list(map(split_of, by_band(self._judged())))
        left = [self._candidates(band, most) for band in BANDS]
        new: list[Draw] = []
        for band, reply in strata.Dealer(self._sizes, splits, left, drawn):
            new.append(self._new_draw(reply, band, reviewer))
            if not (wanted := wanted - (reply.id not in self._labels)):
                break
        random.SystemRandom().shuffle(new)  # or a reply's place would give its score away
        new.sort(key=lambda draw: not self._is_disputed(draw.event_id))
        self._scope.add_draws(new)

    def _candidates(self, band: int, most: int) -> dict[bool | None, list[ScoredReply]]:
        only, own = self._population.can_be_drawn(band), self._own
        others = self._scope.at_random(EDGES[band], EDGES[band + 1], most, *only)
        found: dict[bool | None, list[ScoredReply]] = {True: [], False: []}
        found[None] = [r for r in others if r.id not in own and r.id not in self._opinions]
        judged = [
            (opinion, opinion.probability)
            for reply in (self._scope.with_opinion(*only) if self._opinions else ())
            if (opinion := self._opinions.get(reply.id))
            if band_of(reply.score) == band and reply.id not in own
        ]
        for opinion in strata.evened_out(judged, random.SystemRandom()):
            found[opinion.is_disputed].append(opinion.reply)
        return found

    def _is_disputed(self, event_id: str) -> bool | None:
        return opinion.is_disputed if (opinion := self._opinions.get(event_id)) else None

    def _judged(self) -> list[Labelled]:
        """The second opinions on replies that reviewers can be asked about."""
        return [
            Labelled(reply.score, not good, 1 / probability, None, is_disputed)
            for reply, good, is_disputed, probability in self._opinions.values()
            if self._population.includes(reply)
        ]

    def _second_opinion(self) -> dict[str, Any] | None:
        """What the judge says by itself, and how it fares against people."""
        if not (opinions := self._opinions.values()):
            return None
        sizes = self._population.all_sizes
        verdicts = [
            Labelled(one.reply.score, not one.good, 1 / one.probability) for one in opinions
        ]
        is_enough = any(sizes) and not labels_needed(sizes, verdicts)
        sample = StratifiedSample(sizes, verdicts) if is_enough else None
        labelled = [one for one in opinions if one.reply.id in self._labels]
        return {
            "verdicts": len(verdicts),
            "disputed": sum(one.is_disputed for one in opinions),
            "labelled": len(labelled),
            "confirmed": sum(one.good == self._labels[one.reply.id] for one in labelled),
            "bad_share": sample and round(sample.bad_share(), 4),
            "bad_share_interval": sample and rounded(sample.bad_share_interval()),
        }

    def _new_draw(self, reply: ScoredReply, band: int, reviewer: str) -> Draw:
        window, filters = self._reports.window, self._reports.filters
        size, was_labelled = max(1, self._sizes[band]), reply.id in self._labels
        start, end = to_text(window.start), to_text(window.end)
        return Draw(reply.id, band, size, start, end, filters, was_labelled, reviewer)

    def _sample(self) -> dict[str, Labelled]:
        """The labels that stand for all replies, by event id."""
        draws = self._answered_draws()
        # Windows move on between draws, so a reply's chance is that of all the draws that could
        # have picked it.
        probabilities: list[defaultdict[tuple[str, str], float]] = [
            defaultdict(float) for _ in BANDS
        ]
        for draw in draws:
            probabilities[draw.band][draw.start, draw.end] += 1 / draw.band_size
        sample = {}
        for draw in draws:
            if (reply := self._drawn.get(draw.event_id)) and reply.id in self._labels:
                windows = probabilities[draw.band].items()
                probability = sum(
                    c for (start, end), c in windows if start <= reply.timestamp < end
                )
                sample[reply.id] = Labelled(
                    reply.score,
                    not self._labels[reply.id],
                    1 / probability,
                    self._population.own_threshold(reply),
                    self._is_disputed(reply.id),
                )
        return sample

    def _answered_draws(self) -> list[Draw]:
        labelled = self._scope.labelled_among({draw.event_id for draw in self._draws})
        queues: defaultdict[tuple[Filters, str | None], list[Draw]] = defaultdict(list)
        for draw in self._draws:
            queues[draw.filters, draw.reviewer].append(draw)
        reached = (draw for queue in queues.values() for draw in self._worked_through(queue))
        return [draw for draw in reached if draw.event_id in labelled]

    def _worked_through(self, queue: list[Draw]) -> list[Draw]:
        """The start of a queue, up to the last reply by which most had been answered."""
        asked = answered = reached = passed_over = 0
        for place, draw in enumerate(queue, start=1):
            if draw.was_labelled or draw.event_id not in self._drawn:
                continue
            if draw.event_id not in self._labels:
                asked, passed_over = asked + 1, passed_over + 1
            elif passed_over >= _FRESH_START and self._goes_on(queue[place - 1 :]):
                return queue[:reached] + self._worked_through(queue[place - 1 :])
            else:
                asked, answered, passed_over = asked + 1, answered + 1, 0
                reached = place if answered >= _LEAST_ANSWERED * asked else reached
        return queue if answered == asked else queue[:reached]

    def _goes_on(self, queue: list[Draw]) -> bool:
        labelled = sum(draw.event_id in self._labels for draw in queue[: _FRESH_START + 2])
        return labelled >= _FRESH_START
