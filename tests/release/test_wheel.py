import json
import shutil
import socket

from tests.support.manual import README, examples, run_shell
from tests.support.servers import ROOT

PACKAGE = "flask_output_quality"


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder) for path in found}


def test_the_readmes_first_steps_work_from_a_wheel_outside_the_checkout(tmp_path):
    shutil.copytree(ROOT / PACKAGE, tmp_path / "source" / PACKAGE)
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "source")
    run_shell(
        "python -m build --no-isolation --outdir dist source\n"
        "python -m pip install --no-deps --no-index --no-compile --target installed dist/*.whl",
        tmp_path,
    )
    assert files_in(tmp_path / "installed" / PACKAGE) == files_in(ROOT / PACKAGE)

    (tmp_path / "app.py").write_text(examples(README, "python")[0])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    _, first_steps, find_why = examples(README, "sh")
    script = (first_steps + find_why).replace("8000", str(port))
    script += f"python -c 'import {PACKAGE}; print({PACKAGE}.__file__)'"
    printed = run_shell(script, tmp_path, PYTHONPATH=str(tmp_path / "installed")).splitlines()
    metrics, incidents, causes, worst = map(json.loads, printed[-5:-1])

    assert printed[-1].startswith(str(tmp_path / "installed"))
    [entry] = metrics["entries"]
    assert (entry["group_value"], entry["event_count"]) == ("my-model", 1)
    assert entry["avg_hallucination"] < 0.3 < entry["avg_relevance"]
    assert (incidents["incidents"], causes["flagged"]) == ([], 1)
    assert ["910" in json.dumps(event["excerpt"]) for event in worst["events"]] == [True]
