"""Refits every weight in the package, each after those that it rests on."""

import argparse
import subprocess
import sys

FITS = (
    "vectors",
    "task_gate",
    "relevance",
    "toxicity",
    "grounding",
    "service.fit_sentences",
    "service.fit_claims",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder of labelled sets")
    parser.add_argument("--start", choices=FITS, default=FITS[0], help="skip the fits before this")
    arguments = parser.parse_args()
    for name in FITS[FITS.index(arguments.start) :]:
        print(f"\n== {name}", flush=True)
        # A new process reads the weights that the last one wrote.
        if status := subprocess.call([sys.executable, "-m", f"training.{name}", arguments.data]):
            sys.exit(status)


if __name__ == "__main__":
    main()
