"""The README and the pages of docs/, and a shell to run their examples in."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.servers import ROOT

README = ROOT / "README.md"
DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("*.md"))
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# An HTTP error fails the script, and what it started in the background ends with it.
_PRELUDE = """
curl() { command curl --silent --show-error --fail-with-body --noproxy 127.0.0.1 "$@"; }
trap 'jobs -p | xargs -r kill' EXIT
"""


def examples(page, language):
    blocks = FENCED.findall(page.read_text("utf-8"))
    return [code for written_in, code in blocks if written_in == language]


def run_shell(script, folder, **variables):
    """What the script prints. It sees this environment's `python`, `flask` and `output-quality`."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    finished = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", _PRELUDE + script],
        cwd=folder,
        env=os.environ | {"PATH": path} | variables,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert finished.returncode == 0, finished.stdout[-2000:] + finished.stderr[-2000:]
    return finished.stdout
