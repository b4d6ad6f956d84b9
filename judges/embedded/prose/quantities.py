"""Find amounts and compare them across units, rounding and ranges."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from judges.embedded.prose.dates import is_year
from judges.text.terms import Term, stem, word_set

# A unit's symbol and names, and the prefixes that it takes. Case is lost, so each "m" is either milli or mega.
_METRIC = {
    "length": ("m meter metre", "nano micro milli centi kilo"),
    "mass": ("g gram", "micro milli kilo"),
    "volume": ("l liter litre", "micro milli"),
    "time": ("sec second", "nano micro milli"),
    "data": ("b byte", "kilo mega giga tera"),
    "frequency": ("hz hertz", "kilo mega giga"),
    "energy": ("j joule", "kilo mega"),
    "power": ("w watt", "kilo mega giga"),
    "voltage": ("v volt", "milli kilo"),
    "current": ("a amp ampere", "milli"),
    "pressure": ("pa pascal", "kilo mega"),
}
_PREFIXES = {
    "nano": 1e-9,
    "micro": 1e-6,
    "milli": 1e-3,
    "centi": 0.01,
    "kilo": 1e3,
    "mega": 1e6,
    "giga": 1e9,
    "tera": 1e12,
}
_OTHERS: dict[str, dict[str, float]] = {
    "length": {"inch": 0.0254, "ft foot": 0.3048, "yd yard": 0.9144, "mi mile": 1609.344},
    "mass": {"mcg": 1e-6, "kilo": 1e3, "oz ounce": 28.3495, "lb lbs pound": 453.592},
    "volume": {"gallon": 3.78541},
    "time": {"ns": 1e-9, "ms": 1e-3, "min minute": 60, "h hr hrs hour": 3600, "day": 86_400, "week": 604_800}
    | {"month": 2_629_800, "year": 31_557_600, "decade": 315_576_000},
    "energy": {"kcal": 4184},
    "speed": {"kph kmh": 1, "mph": 1.609344, "mps": 3.6},
    "share": {"percent": 0.01},
    # NaN marks a unit that does not convert by a factor, so that any other is a different amount.
    "heat": {"celsius fahrenheit kelvin": math.nan},
    "clock": {"am pm": math.nan},
    "money": {"dollar": 1, "cent": 0.01, "euro yen": math.nan},
}


def _units() -> Iterator[tuple[str, str, float]]:
    for dimension, (names, prefixes) in _METRIC.items():
        symbol, *words = names.split()
        yield dimension, names, 1
        for prefix in prefixes.split():
            letter = "μ" if prefix == "micro" else prefix[0]
            yield dimension, " ".join([letter + symbol, *(prefix + word for word in words)]), _PREFIXES[prefix]
    for dimension, sizes in _OTHERS.items():
        yield from ((dimension, names, size) for names, size in sizes.items())


_UNITS = {stem(name): (dimension, size) for dimension, names, size in _units() for name in names.split()}
_UNIT_LETTERS = {"c": "celsius", "f": "fahrenheit", "k": "kelvin", "centigrade": "celsius"}
_APPROXIMATE = word_set("about around approximately roughly nearly almost circa some estimated")
_CONVERSION_TOLERANCE = 0.015
_APPROXIMATE_TOLERANCE = 0.03
_MOST_ROUNDED_DIGITS = 4
_WIDEST_RANGE = 1.35


@dataclass(frozen=True)
class Quantity:
    value: float
    digits: str  # exact, where a float is not
    unit: str | None
    places: tuple[int, ...]
    is_year: bool
    is_approximate: bool
    is_before_christ: bool
    range_end: float | None


def find_quantities(terms: list[Term]) -> list[Quantity]:
    return [_quantity(terms, place, term.value) for place, term in enumerate(terms) if term.value is not None]


def _quantity(terms: list[Term], place: int, value: float) -> Quantity:
    before = [term.written.lower() for term in terms[max(0, place - 2) : place]]
    after = [term for term in terms[place + 1 : place + 4] if term.clause == terms[place].clause]
    names = ["" if term.written == "a" else _UNIT_LETTERS.get(term.key, term.key) for term in after]
    unit_width = 2 if names[:1] == ["degree"] else 1
    unit = next((name for name in names[unit_width - 1 : unit_width] if name in _UNITS), None)
    places = range(place, place + 1 + (unit_width if unit else 0))
    if unit is None and before and stem(before[-1]) in ("dollar", "euro", "pound"):
        unit, places = stem(before[-1]), range(place - 1, place + 1)
    is_range = len(after) > 1 and (names[0] == "to" or (names[0] == "and" and "between" in before))
    return Quantity(
        value,
        terms[place].key,
        unit,
        tuple(places),
        is_year=is_year(terms[place]) and unit is None,
        is_approximate=not _APPROXIMATE.isdisjoint(before),
        is_before_christ="bc" in names[:2],
        range_end=after[1].value if is_range else None,
    )


def quantity_agreement(expected: Quantity, given: Quantity) -> float:
    if expected.unit and given.unit and expected.unit != given.unit:
        return _agreement_across_units(expected, given)
    if expected.digits == given.digits:
        # Leaving "BC" out may be shorthand; adding it names another year.
        if given.is_before_christ != expected.is_before_christ:
            return 0.2 if given.is_before_christ else 0.5
        return 1.0
    if "percent" in (expected.unit, given.unit) and math.isclose(_in_base_units(expected), _in_base_units(given)):
        return 0.85
    if expected.is_year or not expected.value or expected.value == given.value:
        return 0.0
    error = abs(given.value / expected.value - 1)
    if error <= _APPROXIMATE_TOLERANCE and _is_rounding(expected, given):
        return 0.7
    if given.range_end and 0 < given.value < expected.value < given.range_end < given.value * _WIDEST_RANGE:
        return 0.62
    return 0.3 if error <= _APPROXIMATE_TOLERANCE else 0.0


def _in_base_units(quantity: Quantity) -> float:
    return quantity.value * (_UNITS[quantity.unit][1] if quantity.unit else 1)


def _agreement_across_units(expected: Quantity, given: Quantity) -> float:
    if _UNITS[expected.unit or ""][0] != _UNITS[given.unit or ""][0]:
        return 0.0
    amounts = {quantity.unit: quantity.value for quantity in (expected, given)}
    if amounts.keys() == {"celsius", "fahrenheit"}:
        return 0.85 if abs(amounts["celsius"] * 1.8 + 32 - amounts["fahrenheit"]) < 1 else 0.0
    is_same = math.isclose(_in_base_units(expected), _in_base_units(given), rel_tol=_CONVERSION_TOLERANCE)
    return 0.85 if is_same else 0.0


def _is_rounding(expected: Quantity, given: Quantity) -> bool:
    """Whether one is the other to fewer digits. A small count is exact unless a side says otherwise."""
    if expected.is_approximate:
        return True
    is_whole = expected.value == round(expected.value)
    is_count = is_whole and abs(expected.value) < 1e6
    if is_count and not given.is_approximate and not (expected.unit and given.value % 1):
        return False
    coarse, fine = sorted((expected.value, given.value), key=_significant_digits)
    digits = _significant_digits(coarse)
    if is_whole and digits > _MOST_ROUNDED_DIGITS:
        return False
    return (digits > 1 or given.is_approximate) and float(f"{fine:.{digits}g}") == coarse


def _significant_digits(value: float) -> int:
    return max(1, len(f"{abs(value):.12e}".partition("e")[0].replace(".", "").rstrip("0")))
