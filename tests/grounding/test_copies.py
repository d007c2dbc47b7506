"""A long reply that copies its source is judged by a few of its rows, and by every other row."""

import pytest

from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.calibrated.grounding.claims import read_reply
from tests.grounding.verdicts import is_flagged, is_passed

STATES = ("packed", "shipped", "returned")
ORDERS = [
    {"order": f"RK{4000 + n}", "state": STATES[n % 3], "boxes": 13 + n % 40, "total": 990.5 + 7 * n}
    for n in range(300)
]
ROWS = [[o["order"], o["state"].title(), str(o["boxes"]), f"{o['total']:,.2f}"] for o in ORDERS]


def table(rows, heading="Order | State | Boxes | Total"):
    return "\n".join(f"| {line} |" for line in [heading, *map(" | ".join, rows)])


def test_a_copied_table_passes(judge):
    assert is_passed(judge(ORDERS, table(ROWS)))


def test_only_the_first_of_its_rows_are_read():
    statements = read_reply(Sample(table(ROWS), table(ROWS[::-1]), "")).statements
    assert len(statements) < 40
    assert sum(1 + each.copies for each in statements) == len(ROWS) + 1


@pytest.mark.parametrize("place", [0, 150, 299])
@pytest.mark.parametrize(("column", "wrong"), [(0, "RK9911"), (3, "8,123.45")])
def test_one_wrong_cell_is_flagged_wherever_it_is(judge, place, column, wrong):
    rows = [list(row) for row in ROWS]
    rows[place][column] = wrong
    reply = table(rows)

    scores = judge(ORDERS, reply)

    assert is_flagged(scores)
    assert wrong in [reply[piece.start : piece.end] for piece in scores.evidence]
    assert scores.groundedness_score > 0.9


@pytest.mark.parametrize(
    "row",
    [
        [*ROWS[200][:3], ROWS[90][3]],
        [*ROWS[200][:2], ROWS[200][3], ROWS[200][2]],
        [*ROWS[200][:3], f"{ROWS[200][3]} kg"],
    ],
    ids=["from another record", "from another column", "with another unit"],
)
def test_a_row_that_is_copied_in_another_way_is_read(row):
    reply = table([*ROWS[:200], row, *ROWS[201:]])
    statements = read_reply(Sample(table(ROWS), reply, "")).statements
    assert [each.passage.text for each in statements][-1] == " | ".join(row)


def test_in_a_long_result_one_record_is_checked_but_a_sum_of_unread_ones_is_not(judge):
    whole = sum(order["total"] for order in ORDERS)

    assert is_passed(judge(ORDERS, "Order RK4150 came to $2,040.50."))
    assert is_flagged(judge(ORDERS, "Order RK4150 came to $6,310.25."))
    assert not is_flagged(judge(ORDERS, f"The orders add up to ${whole:,.2f}."))
