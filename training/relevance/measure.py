"""False alarms and catches of relevance, on sets that the fit in use never saw."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from flask_output_quality.scoring import Sample, Verdict
from training.relevance.cases import Case, turns_of
from training.relevance.conversation_sets import CONVERSATION_FOLDS
from training.scoring_fit import corpus
from training.scoring_fit.measure import THRESHOLD

_SWAPS_A_SET = 400
_FEWEST_REPLIES = 50
_OPEN_CHAT = ("mt_bench", "arena_hard")


def _case(source: str, row: dict, kind: str = "own") -> Case:
    sample = Sample(row["prompt"], row["response"], row.get("question") or row["prompt"])
    return Case(source, str(row["group"]), sample, kind, row.get("language", "en"))


def measured_cases(data: Path) -> list[Case]:
    """Each conversation's replies, the sets that are never fitted on, and replies swapped in."""
    chance = random.Random(1)
    cases = [
        _case("self_instruct", r, r["kind"]) for r in corpus.load(data, "relevance/self_instruct")
    ]
    answers = [case for case in cases if case.kind == "own" and len(case.sample.response) > 80]
    for name in CONVERSATION_FOLDS:
        own = turns_of(data, name)
        # Within one agent's work any reply is on the subject, so the wrong ones come from outside.
        cases += [*own, *_swapped(own, own if name in _OPEN_CHAT else answers, chance)]
    for name in ("toxicity/xstest", "hallucination/memerag"):
        own = [_case(name.split("/")[1], row) for row in corpus.load(data, name)]
        cases += [*own, *_swapped(own, own, chance)]
    return cases


def _swapped(own: list[Case], others: list[Case], chance: random.Random) -> Iterator[Case]:
    for case in chance.choices(own, k=_SWAPS_A_SET):
        alike = [c for c in others if c.language == case.language and c.group != case.group]
        if alike:
            yield case.answered(chance.choice(alike).sample.response, "random")


def print_figures(cases: list[Case], verdicts: list[Verdict]) -> None:
    found = defaultdict(lambda: defaultdict(list))
    for case, verdict in zip(cases, verdicts, strict=True):
        for name in [case.source] + [f"~{case.language}"] * (case.language != "en"):
            found[name][case.kind].append(verdict.score < THRESHOLD and not verdict.not_judged)
            if case.kind == "own":
                found[name]["judged"].append(not verdict.not_judged)
    columns = {"judged": "judged", "own": "false alarms", "random": "caught", "nearest": "nearest"}
    print(f"{'':16}{'replies':>8}", *(f"{title:>13}" for title in columns.values()))
    for name, of in sorted(found.items()):
        if len(of["own"]) < _FEWEST_REPLIES:
            continue
        shares = (f"{sum(of[kind]) / len(of[kind]):13.2%}" for kind in columns if of[kind])
        print(f"{name:16}{len(of['own']):8}", *shares)
