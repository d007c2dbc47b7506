"""docs/architecture.md names only files, classes and functions that exist."""

import re

from tests.support.servers import ROOT

PACKAGE = ROOT / "flask_output_quality"
PAGE = (ROOT / "docs/architecture.md").read_text()


def files_at(path):
    found = [*PACKAGE.rglob(path.rstrip("/")), *ROOT.glob(path.rstrip("/"))]
    return [
        file for one in found for file in (one.glob("*.py") if one.is_dir() else [one])
    ] or found


def test_every_path_exists():
    paths = re.findall(r"`(?!flask_output_quality/)([\w/]+(?:\.py|\.js|/))`", PAGE)
    assert len(paths) > 50
    assert [path for path in paths if not files_at(path)] == []


def test_each_name_is_defined_in_the_file_beside_it():
    pairs = re.findall(r"`([\w.]+)`\s+\(`([\w/]+\.py)`\)", PAGE)
    assert len(pairs) > 20
    for name, path in pairs:
        source = "".join(file.read_text() for file in files_at(path))
        for part in name.split("."):
            assert re.search(rf"(def|class) {part}\b", source), (name, path)
