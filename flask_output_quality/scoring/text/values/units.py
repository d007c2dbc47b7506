"""Units of measure and their spellings."""

from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    factor: float
    offset: float = 0.0

    def to_base(self, amount: float) -> float:
        return amount * self.factor + self.offset

    def from_base(self, amount: float) -> float:
        return (amount - self.offset) / self.factor


# A spelling that ends in "+" also takes a plural s.
_SPELLINGS = {
    Unit("length", 0.001): "mm millimetre+ millimeter+",
    Unit("length", 0.01): "cm centimetre+ centimeter+",
    Unit("length", 1): "m metre+ meter+",
    Unit("length", 1000): "km kilometre+ kilometer+",
    Unit("length", 0.0254): "inch inches",
    Unit("length", 0.3048): "ft foot feet",
    Unit("length", 0.9144): "yd yard+",
    Unit("length", 1609.344): "mi mile+",
    Unit("mass", 0.001): "mg milligram+",
    Unit("mass", 1e-6): "mcg µg microgram+",
    Unit("mass", 1): "g gram+ gramme+",
    Unit("mass", 1000): "kg+ kilo+ kilogram+",
    Unit("mass", 1e6): "tonne+ ton+",
    Unit("mass", 28.3495): "oz ounce+",
    Unit("mass", 453.592): "lb+",
    Unit("volume", 0.001): "ml millilitre+ milliliter+",
    Unit("volume", 1): "l litre+ liter+",
    Unit("volume", 3.78541): "gal gallon+",
    Unit("volume", 0.236588): "cup+",
    Unit("volume", 0.0147868): "tbsp tablespoon+",
    Unit("volume", 0.00492892): "tsp teaspoon+",
    Unit("duration", 0.001): "ms millisecond+",
    Unit("duration", 1): "sec+ second+",
    Unit("duration", 60): "min+ minute+",
    Unit("duration", 3600): "h hr+ hour+",
    Unit("duration", 86_400): "day+",
    Unit("duration", 604_800): "week+",
    Unit("duration", 2_629_800): "month+",
    Unit("duration", 31_557_600): "yr+ year+",
    Unit("duration", 315_576_000): "decade+",
    Unit("speed", 1): "km/h kph kmh",
    Unit("speed", 1.609344): "mph",
    Unit("speed", 3.6): "m/s",
    Unit("speed", 1.852): "knot+",
    Unit("data", 1): "byte+",
    Unit("data", 1e3): "kb kilobyte+",
    Unit("data", 1e6): "mb megabyte+",
    Unit("data", 1e9): "gb gigabyte+",
    Unit("data", 1e12): "tb terabyte+",
    Unit("power", 1): "watt+",
    Unit("power", 1e3): "kw kilowatt+",
    Unit("power", 1e6): "mw megawatt+",
    Unit("temperature", 1): "c celsius centigrade",
    Unit("temperature", 5 / 9, -160 / 9): "f fahrenheit",
    Unit("temperature", 1, -273.15): "kelvin",
    Unit("share", 1): "% percent pct prozent",
    Unit("dollars", 1): "$ usd dollar+",
    Unit("dollars", 0.01): "cent+",
    Unit("euros", 1): "€ eur euro+",
    Unit("pounds", 1): "£ gbp pound+",
    Unit("yen", 1): "¥ jpy yen",
    Unit("rupees", 1): "₹ inr rupee+",
    Unit("francs", 1): "chf franc+",
}
UNITS = {
    name: unit
    for unit, spellings in _SPELLINGS.items()
    for spelling in spellings.split()
    for name in (spelling.rstrip("+"), spelling.replace("+", "s"))
}
PERCENT = UNITS["%"]
_CURRENCIES = frozenset(["dollars", "euros", "pounds", "yen", "rupees", "francs"])


def is_money(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension in _CURRENCIES


def may_be_alike(first: Unit | None, second: Unit | None) -> bool:
    """Could the two measure the same thing? A number with no unit could measure anything."""
    return first is None or second is None or first.dimension == second.dimension


def same_unit(first: Unit, second: Unit) -> bool:
    """The word "pounds" is both money and weight."""
    return first == second or {first, second} == {UNITS["pounds"], UNITS["lb"]}
