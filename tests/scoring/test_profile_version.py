import shutil

import pytest

from flask_output_quality import OutputScorer
from flask_output_quality.scoring.weights import PACKAGE, scoring_digest


@pytest.mark.parametrize(
    "file",
    [
        "scoring/calibrated/grounding/weights.npz",
        "scoring/calibrated/grounding/second_stage.json",
        "scoring/calibrated/grounding/lexicon.txt",
        "scoring/calibrated/grounding/detectors/values.py",
        "scoring/text/words.py",
        "formats/reference_text.py",
    ],
)
def test_a_change_to_anything_that_can_move_a_score_changes_the_version(tmp_path, file):
    for folder in ("scoring", "formats"):
        shutil.copytree(PACKAGE / folder, tmp_path / folder)
    version = OutputScorer("calibrated").profile_version
    assert version.endswith(scoring_digest.__wrapped__(tmp_path))

    (tmp_path / file).write_bytes((tmp_path / file).read_bytes() + b" ")

    assert not version.endswith(scoring_digest.__wrapped__(tmp_path))
