"""Made-up figures in several layouts, with replies that give one for the right or a wrong thing.

The labelled sets seldom have a reply whose every word and number is the source's, yet misplaced.
"""

import json
import random
from collections.abc import Iterator
from dataclasses import replace

from flask_output_quality.formats.exchange import Turn
from flask_output_quality.scoring import Sample

from .rows import Row

_SOURCES = 360
# What is counted, how it is said, and how it is said in other words.
_MEASURES = (
    ("visitors", "The gallery had {n} visitors {at}", "Attendance reached {n} {at}"),
    ("loaves", "The bakery baked {n} loaves {at}", "Output came to {n} loaves {at}"),
    ("calls", "We answered {n} calls {at}", "The desk handled {n} calls {at}"),
    ("trees", "They planted {n} trees {at}", "Planting topped out at {n} trees {at}"),
    ("members", "The club gained {n} members {at}", "Membership grew by {n} {at}"),
    ("repairs", "The workshop did {n} repairs {at}", "Repairs numbered {n} {at}"),
    ("parcels", "The hub sorted {n} parcels {at}", "Volume stood at {n} parcels {at}"),
    ("pupils", "The school enrolled {n} pupils {at}", "Intake was highest {at}, at {n}"),
)
# A heading, the word before a label, and the labels.
_DIVISIONS = (
    ("year", "in", [str(year) for year in range(2011, 2020)]),
    ("month", "in", ["January", "April", "June", "August", "October"]),
    ("town", "in", ["Leeds", "Porto", "Graz", "Turin", "Ghent", "Malmo"]),
    ("site", "at", [f"Site {number}" for number in range(21, 40)]),
)
_ACCOUNTS = ["Freight", "Rentals", "Consulting", "Catering", "Royalties", "Advertising"]
_STOCK = ["hinges", "washers", "lamps", "chairs", "pears", "plums", "gloves", "tiles", "kettles"]


def record_rows() -> Iterator[Row]:
    rng = random.Random(0)
    for number in range(_SOURCES):
        source, right, wrong = rng.choice([_by_label, _by_label, _accounts, _stock, _totals])(rng)
        sample = Sample(source, right, "")
        if rng.random() < 0.5:
            sample = replace(sample, turns=(Turn("tool", source, "look_up", 0),))
        good = Row("edits", f"records{number}", sample)
        yield good
        if wrong:
            yield good.edited(0, len(right), wrong, "record")


def _by_label(rng: random.Random) -> tuple[str, str, str]:
    (thing, plain, other), (heading, link, labels) = rng.choice(_MEASURES), rng.choice(_DIVISIONS)
    labels = rng.sample(labels, rng.randint(2, 3))
    figures = dict(zip(labels, rng.sample(range(110, 990), len(labels)), strict=True))
    parts = [{"n": figure, "at": f"{link} {label}"} for label, figure in figures.items()]
    across = [["", *labels], [thing, *figures.values()], ["staff", *range(31, 31 + len(labels))]]
    source = rng.choice(
        [
            " and ".join([plain.format(**parts[0]), *map("{n} {at}".format_map, parts[1:])]) + ".",
            " ".join(f"{plain.format(**part)}." for part in parts),
            json.dumps([{heading: label, thing: figure} for label, figure in figures.items()]),
            _table([[heading, thing], *figures.items()]),
            _table(across),
        ]
    )
    frame, (own, anothers) = rng.choice([plain, other]) + ".", rng.sample(parts, 2)
    return source, frame.format(**own), frame.format(n=own["n"], at=anothers["at"])


def _accounts(rng: random.Random) -> tuple[str, str, str]:
    """The table names its scale once, and the reply spells it out."""
    lines, years = rng.sample(_ACCOUNTS, 3), rng.sample(_DIVISIONS[0][2], 2)
    rows = [[line, *rng.sample(range(110, 990), 2)] for line in lines]
    scale, (line, figure, _) = rng.choice(["thousand", "million"]), rng.choice(rows)
    frame = rng.choice(
        [
            "{} climbed to ${} {} in {}.",
            "{0} did best in {3}, with ${1} {2}.",
            "In {3}, {0} bottomed out at ${1} {2}.",
            "{} brought ${} {} during {}.",
        ]
    )
    right, wrong = (frame.format(line, figure, scale, year) for year in years)
    return f"Amounts in {scale}s\n{_table([['', *years], *rows])}", right, wrong


def _stock(rng: random.Random) -> tuple[str, str, str]:
    things, figures = rng.sample(_STOCK, 3), rng.sample(range(14, 900), 3)
    stock = dict(zip(things, figures, strict=True))
    source = rng.choice([json.dumps(stock), "\n".join(f"{t}: {n}" for t, n in stock.items())])
    frame = rng.choice(['{{"{0}": {2}, "{1}": {3}}}', "We have {2} {0} and {3} {1}."])
    right, wrong = (frame.format(*things[:2], *figures[:2][::way]) for way in (1, -1))
    return source, right, wrong


def _totals(rng: random.Random) -> tuple[str, str, str]:
    """Sums that are worked out row by row are no faults, however many there are."""
    heading, _, labels = _DIVISIONS[-1]
    rows = [[label, *rng.sample(range(100, 700), 2)] for label in labels[: rng.randint(3, 12)]]
    frame = rng.choice(["- {} holds {} altogether.", "{}: {} in total", "The sum for {} is {}."])
    reply = "\n".join(frame.format(label, a + b) for label, a, b in rows)
    return _table([[heading, *rng.sample(_STOCK, 2)], *rows]), reply, ""


def _table(rows: list) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
