"""Agreement among people, and a confusion matrix's precision and recall."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evals.stats.kappa import DECIMALS
from evals.stats.ratings import as_points

# The values that its annotators gave, for each item.
Units = Sequence[Sequence[float]]


class Alpha(NamedTuple):
    value: float
    # By the delta method, with units as the independent draws. None for a single unit.
    standard_error: float | None


def krippendorff_alpha(units: Units, *, is_graded: bool = False) -> Alpha | None:
    """Nominal or interval α over the units with two labels or more; None when they hold only one value."""
    # Thousands of units share a handful of patterns.
    patterns = Counter(tuple(unit) for unit in units if len(unit) >= 2)
    values = np.array([value for pattern in patterns for value in pattern], dtype=np.float64)
    if not patterns or np.ptp(values) == 0:
        return None
    counts, sizes = np.array(list(patterns.values())), np.array([len(pattern) for pattern in patterns])
    points, starts = as_points(values, is_graded), sizes.cumsum() - sizes
    sums, squares = np.add.reduceat(points, starts), np.add.reduceat(np.square(points).sum(axis=1), starts)
    labels = counts @ sizes
    # Both add up the disagreement over ordered pairs of labels: within a unit, and from it to all labels.
    within = 2 * (sizes * squares - np.square(sums).sum(axis=1)) / (sizes - 1)
    to_all = labels * squares + sizes * (counts @ squares) - 2 * sums @ (counts @ sums)
    by_chance = counts @ to_all
    shortfall = (labels - 1) * (counts @ within) / by_chance
    influences = (2 * shortfall * to_all - (labels - 1) * within) / by_chance - shortfall * sizes / (labels - 1)
    error = None
    if (unit_count := patterns.total()) > 1:
        deviations = influences - np.average(influences, weights=counts)
        error = float(np.sqrt(counts @ np.square(deviations) * unit_count / (unit_count - 1)))
    return Alpha(round(float(1 - shortfall), DECIMALS) + 0.0, error)


def precision_recall(confusion: Sequence[Sequence[int]]) -> list[tuple[float | None, float | None]]:
    """Each class's (precision, recall); None where the judge (columns), or people (rows), never used it."""
    by_judge = [sum(column) for column in zip(*confusion, strict=True)]
    return [
        (row[index] / judge if judge else None, row[index] / sum(row) if sum(row) else None)
        for index, (row, judge) in enumerate(zip(confusion, by_judge, strict=True))
    ]
