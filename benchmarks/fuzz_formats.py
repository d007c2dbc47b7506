"""Feeds damaged calls to the parsers and the checks, until the time is up or one raises.

python -m benchmarks.fuzz_formats --seconds 300 --seed 1
"""

import argparse
import random
import time
from collections import Counter
from itertools import count

from flask_output_quality.formats import FormatRegistry, Limits
from flask_output_quality.scoring.checks import Checks
from tests.support.calls_as_samples import sample_of
from tests.support.mutations import check_types, damaged_call


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="of CPU time")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    registry, outcomes, slowest = FormatRegistry(), Counter(), 0.0
    for number in count():
        if time.process_time() > options.seconds:
            break
        call = damaged_call(random.Random(f"{options.seed}/{number}"))
        started = time.process_time()
        try:
            exchange = registry.read(call, Limits())
            check_types(exchange)
            check_types(registry.peek(call))
            if exchange:
                Checks({}).run(sample_of(exchange))
        except Exception as error:
            error.add_note(f"call {number} of seed {options.seed}: {call!r:.3000}")
            raise
        slowest = max(slowest, time.process_time() - started)
        outcomes[(exchange.problem or "read") if exchange else "not an LLM call"] += 1
    print(f"{outcomes.total():,} calls, no exception, slowest {slowest * 1000:.1f} ms")
    print(dict(outcomes))


if __name__ == "__main__":
    main()
