"""`output-quality score` on all cores, against the same command on one."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from .table import medians, print_row

ROWS = 3000


def against_one_core(traffic):
    rows = [{"prompt": prompt, "response": reply} for prompt, reply in traffic.exchanges]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "replies.jsonl")
        numbered = (
            row | {"prompt": f"{n}. {row['prompt']}"}
            for n, row in zip(range(ROWS), rows * ROWS, strict=False)
        )
        file.write_text("\n".join(map(json.dumps, numbered)))
        command = [sys.executable, "-m", "flask_output_quality.offline", "score", file]
        run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
        times = medians(1, partial(run, command), partial(run, [*command, "--jobs=1"]))
    print_row(f"`score` on {ROWS:,} rows, against one core", *times, faster=True)
