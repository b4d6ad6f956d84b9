"""Chance-corrected agreement, in exact arithmetic so that a value exactly on a floor passes it."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import sqrt

# Rows are the gold classes, columns the judge's.
Confusion = Sequence[Sequence[int]]
# A confusion matrix whose counts may be fractional, as they are once a prior is added.
Table = Sequence[Sequence[float]]
# The classes that its annotators gave, for each item.
Units = Sequence[Sequence[int]]


def margins(confusion: Confusion) -> tuple[list[int], list[int]]:
    """How many items people, and then the judge, put in each class."""
    by_people = [int(sum(row)) for row in confusion]
    by_judge = [int(sum(column)) for column in zip(*confusion, strict=True)]
    return by_people, by_judge


def cohen_kappa(confusion: Confusion) -> Fraction | None:
    """Cohen's κ, or None when chance alone explains all agreement (no items, or one class only)."""
    by_people, by_judge = margins(confusion)
    total = sum(by_people)
    agreed = sum(int(row[index]) for index, row in enumerate(confusion))
    by_chance = sum(people * judge for people, judge in zip(by_people, by_judge, strict=True))
    if by_chance == total**2:
        return None
    return Fraction(total * agreed - by_chance, total**2 - by_chance)


def kappa_standard_error(confusion: Confusion) -> float | None:
    """The large-sample (delta method) standard error of κ."""
    kappa = cohen_kappa(confusion)
    total = sum(margins(confusion)[0])
    if kappa is None or total < 2:
        return None
    return kappa_spread(confusion, float(kappa)) / sqrt(total)


def kappa_spread(table: Table, kappa: float) -> float:
    """The standard error of a table's κ, times the square root of its item count."""
    cells = [
        cell
        for influences, counts in zip(kappa_influences(table, kappa), table, strict=True)
        for cell in zip(influences, counts, strict=True)
    ]
    return sqrt(_sum_of_squares(cells) / sum(count for _, count in cells))


def kappa_influences(table: Table, kappa: float) -> list[list[float]]:
    """How strongly one more item in each cell pulls a table's κ, up to a constant shared by all cells."""
    total = sum(map(sum, table))
    by_people = [sum(row) / total for row in table]
    by_judge = [sum(column) / total for column in zip(*table, strict=True)]
    chance = sum(people * judge for people, judge in zip(by_people, by_judge, strict=True))
    return [
        [
            ((gold == judged) - (1 - kappa) * (by_judge[gold] + by_people[judged])) / (1 - chance)
            for judged in range(len(table))
        ]
        for gold in range(len(table))
    ]


def krippendorff_alpha(units: Units) -> Fraction | None:
    """Nominal α over the units with two labels or more; None when they hold fewer than two classes."""
    return _alpha(_label_patterns(units))


def alpha_standard_error(units: Units) -> float | None:
    """The large-sample (delta method) standard error of α, with units as the independent draws."""
    patterns = _label_patterns(units)
    alpha = _alpha(patterns)
    unit_count = patterns.total()
    if alpha is None or unit_count < 2:
        return None
    by_class = _class_totals(patterns)
    labels = by_class.total()
    expected = _differing_pairs(by_class)
    shortfall = float(1 - alpha)
    influences = []
    for pattern, count in patterns.items():
        added_expected = 2 * sum(labels - by_class[label] for label in pattern)
        added_observed = (labels - 1) * float(_disagreement(pattern))
        influence = (shortfall * added_expected - added_observed) / expected
        influences.append((influence - shortfall * len(pattern) / (labels - 1), count))
    return sqrt(_sum_of_squares(influences) * unit_count / (unit_count - 1))


def precision_recall(confusion: Confusion) -> list[tuple[float | None, float | None]]:
    """Each class's (precision, recall); None where the judge, or people, never used the class."""
    by_people, by_judge = margins(confusion)
    hits = [int(row[index]) for index, row in enumerate(confusion)]
    return [
        (hit / judge if judge else None, hit / people if people else None)
        for hit, people, judge in zip(hits, by_people, by_judge, strict=True)
    ]


def _label_patterns(units: Units) -> Counter[tuple[int, ...]]:
    # Thousands of units share a handful of patterns, which keeps exact fractions cheap.
    return Counter(tuple(unit) for unit in units if len(unit) >= 2)


def _alpha(patterns: Counter[tuple[int, ...]]) -> Fraction | None:
    by_class = _class_totals(patterns)
    expected = _differing_pairs(by_class)
    if not expected:
        return None
    observed = sum((count * _disagreement(pattern) for pattern, count in patterns.items()), Fraction())
    return 1 - (by_class.total() - 1) * observed / expected


def _class_totals(patterns: Counter[tuple[int, ...]]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for pattern, count in patterns.items():
        for label in pattern:
            totals[label] += count
    return totals


def _differing_pairs(by_class: Counter[int]) -> int:
    return by_class.total() ** 2 - sum(count**2 for count in by_class.values())


def _disagreement(pattern: tuple[int, ...]) -> Fraction:
    return Fraction(_differing_pairs(Counter(pattern)), len(pattern) - 1)


def _sum_of_squares(weighted_values: Sequence[tuple[float, float]]) -> float:
    """Squared deviations from the mean, for (value, how many times it occurs) pairs."""
    total = sum(count for _, count in weighted_values)
    mean = sum(value * count for value, count in weighted_values) / total
    return sum(count * (value - mean) ** 2 for value, count in weighted_values)
