"""Fit the task gate, and print its accuracy on chats that each fold's fit has not seen."""

import random
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from flask_output_quality.scoring.calibrated.borrowing import Borrowing
from flask_output_quality.scoring.calibrated.grounding import GroundingModel
from flask_output_quality.scoring.calibrated.task import TASKS, TaskGate
from flask_output_quality.scoring.calibrated.task.features import (
    FEATURES,
    features_of,
    share_of_working,
)
from flask_output_quality.scoring.calibrated.task.outline import outline_of
from flask_output_quality.scoring.calibrated.task.roles import RoleModel
from flask_output_quality.scoring.text.document import Document
from training.scoring_fit import corpus
from training.scoring_fit.measure import THRESHOLD
from training.scoring_fit.networks import fit_network
from training.task_gate import measure
from training.task_gate.material import all_pieces
from training.task_gate.scenes import Stage
from training.task_gate.sentences import RoleFit

SCENES_OF_A_FOLD = 12_000
fit_tasks = partial(fit_network, FEATURES, width=48, alpha=0.03, count=5)


def scene_rows(stage: Stage, model: RoleModel) -> Iterator[tuple[np.ndarray, int]]:
    outline = cache(partial(outline_of, model=model))
    working = cache(lambda reply: share_of_working(Document(reply[:1200]), model))
    for _ in range(SCENES_OF_A_FOLD):
        scene = stage.scene()
        reply, borrowing = scene.reply, Borrowing(stage.reply_words(scene))
        features = features_of(scene.prompt, reply, borrowing, working(reply), outline)
        yield features, TASKS.index(scene.task)


def main() -> None:
    arguments = corpus.fit_arguments(__doc__).parse_args()
    chance = random.Random(0)
    pieces = all_pieces(arguments.data, arguments.wordnet)
    role_fit = RoleFit(pieces, chance)
    # The network learns from sentences that the model of roles has not seen, as in real traffic.
    role_weights = [role_fit.fit(without_fold=fold) for fold in range(corpus.FOLDS)]
    rows = []
    for fold, weights in enumerate(role_weights):
        stage = Stage([piece for piece in pieces if piece.fold == fold], chance)
        rows += [(*row, fold) for row in scene_rows(stage, RoleModel(weights))]
    features, tasks, folds = map(np.array, zip(*rows, strict=True))
    weights = role_fit.fit() | fit_tasks(features, tasks)
    np.savez_compressed(corpus.WEIGHTS / "task/weights.npz", **weights)

    gates = [
        TaskGate(roles | fit_tasks(features[folds != fold], tasks[folds != fold]))
        for fold, roles in enumerate(role_weights)
    ]
    grounding = GroundingModel()
    seen, judged, flagged = Counter(), Counter(), Counter()
    for name, group, sample in measure.calls(arguments.data):
        seen[name] += 1
        if gates[corpus.fold_of(group)].reason_not_to_judge(sample) is None:
            judged[name] += 1
            if name.startswith("open"):
                verdict = grounding.check(sample).hallucination
                flagged[name] += verdict.score < THRESHOLD and not verdict.not_judged
    for name, count in seen.items():
        false_alarms = f", {flagged[name] / count:.1%} flagged" if name.startswith("open") else ""
        print(f"{name:48}{count:6} calls, {judged[name] / count:6.1%} judged{false_alarms}")


if __name__ == "__main__":
    main()
