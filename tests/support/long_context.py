"""One fact after more than 6,000 characters of other text."""

FACT = "The tank holds 340 litres."
_CHORES = ("sweeps the yard", "checks the fence", "paints the gate", "answers letters")
_FILLER = " ".join(f"In week {n} the crew {_CHORES[n % 4]} before lunch." for n in range(1, 130))
LONG_CONTEXT = f"{_FILLER} {FACT}"
