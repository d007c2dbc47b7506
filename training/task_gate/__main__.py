"""Fit the task gate, and print the share of each set that a fit which never saw it judges."""

import random
import zlib
from collections import defaultdict
from functools import cache, partial

import numpy as np

from flask_output_quality.scoring.calibrated.borrowing import Borrowing
from flask_output_quality.scoring.calibrated.task import TASKS, TaskGate
from flask_output_quality.scoring.calibrated.task.features import FEATURES, features_of
from flask_output_quality.scoring.calibrated.task.outline import outline_of
from flask_output_quality.scoring.calibrated.task.roles import RoleModel
from flask_output_quality.scoring.text.document import Document
from training.scoring_fit import corpus
from training.scoring_fit.networks import fit_network
from training.task_gate import measure
from training.task_gate.material import POLICY_SETS, Piece, all_pieces
from training.task_gate.scenes import Stage
from training.task_gate.sentences import FOLDS, RoleFit, fold_of

SCENES_OF_A_FOLD = 15_000
# Each group is left out of one fit. Sets that share their texts or their kind stay together.
# Half of Arena-Hard is left out of each other fit, to show what the other half teaches.
LEFT_OUT = (
    {"arena_hard", "begin", "faithdial_audit", "q_squared", "d2t_eval", "quintd"},
    {"mt_bench", "defacto", "summedits", "mtrag", "tatqa", *POLICY_SETS, "arena_hard 0"},
    {"language_confusion", "ragtruth", "expertqa", "factcheck_bench", "wice", "coding_agent"}
    | {"arena_hard 1"},
)


def half_of(source: str, group: str) -> str:
    return f"{source} {zlib.crc32(group.encode()) % 2}"


def fit(pieces: list[Piece]) -> dict[str, np.ndarray]:
    chance = random.Random(0)
    role_fit = RoleFit(pieces, chance)
    rows, tasks = [], []
    for fold in range(FOLDS):
        # The network learns from sentences that are new to the model of roles, as real ones are.
        roles = RoleModel(role_fit.fit(without_fold=fold))
        outline, document = cache(partial(outline_of, model=roles)), cache(Document)
        stage = Stage([piece for piece in pieces if fold_of(piece) == fold], chance)
        for _ in range(SCENES_OF_A_FOLD):
            scene = stage.scene()
            borrowing = Borrowing(stage.reply_words(scene))
            rows.append(features_of(scene.prompt, document(scene.reply), borrowing, outline, roles))
            tasks.append(TASKS.index(scene.task))
    network = fit_network(FEATURES, np.array(rows), np.array(tasks), width=48, alpha=0.03)
    return role_fit.fit() | network


def main() -> None:
    arguments = corpus.fit_arguments(__doc__).parse_args()
    pieces = all_pieces(arguments.data, arguments.wordnet)
    weights = fit(pieces)
    np.savez_compressed(corpus.WEIGHTS / "task/weights.npz", **weights)

    gates = defaultdict(cache(partial(TaskGate, weights)))
    for names in LEFT_OUT:
        kept = [p for p in pieces if names.isdisjoint((p.source, half_of(p.source, p.group)))]
        gates |= dict.fromkeys(names, TaskGate(fit(kept)))
    judged = defaultdict(list)
    for call in measure.calls(arguments.data):
        reason = gates[call.source].reason_not_to_judge(call.sample)
        judged[call.should_be_judged, call.source, call.variant].append(reason is None)
        if gate := gates.get(half_of(call.source, call.group)):
            reason = gate.reason_not_to_judge(call.sample)
            judged[call.should_be_judged, f"{call.source}, by half", call.variant].append(
                not reason
            )
    for (wanted, source, variant), found in sorted(judged.items()):
        name = f"{'to judge' if wanted else 'open':10}{source:22}{variant:16}"
        print(f"{name}{len(found):6} calls, {np.mean(found):6.1%} judged")


if __name__ == "__main__":
    main()
