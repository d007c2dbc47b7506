import shutil
from pathlib import Path

from flask_output_quality import OutputScorer
from flask_output_quality.scoring import calibrated
from flask_output_quality.scoring.calibrated import profile


def test_a_change_to_any_weights_file_changes_the_version(tmp_path, monkeypatch):
    versions = [OutputScorer("calibrated").profile_version]
    copy = shutil.copytree(Path(calibrated.__file__).parent, tmp_path / "calibrated")
    monkeypatch.setattr(profile, "files", lambda package: copy)
    monkeypatch.setattr(profile, "_weights_digest", profile._weights_digest.__wrapped__)
    assert OutputScorer("calibrated").profile_version == versions[0]

    for weights in [*copy.rglob("*.npz"), *copy.rglob("*.json")]:
        weights.write_bytes(weights.read_bytes() + b" ")
        versions.append(OutputScorer("calibrated").profile_version)

    assert len(set(versions)) == len(versions) > 1
