"""Build the folder of labelled sets from checkouts of their repositories. Nothing is downloaded."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from training.build_data.checkout import GitError
from training.build_data.sets import SETS, BuildError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m training.build_data", description=__doc__)
    parser.add_argument("checkouts", type=Path, help="the folder of checkouts, as OWNER/NAME")
    parser.add_argument("data", type=Path, help="the folder to write")
    parser.add_argument(
        "--only", nargs="+", choices=SETS, default=SETS, metavar="SET", help="e.g. toxicity/surge"
    )
    arguments = parser.parse_args(argv)
    status = 0
    for name in arguments.only:
        try:
            count = SETS[name].build(arguments.checkouts, arguments.data / f"{name}.jsonl.gz")
        except (BuildError, GitError, OSError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            status = 1
        else:
            print(f"{name}: {count:,} rows")
    return status


if __name__ == "__main__":
    sys.exit(main())
