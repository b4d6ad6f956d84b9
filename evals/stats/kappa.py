"""One κ for every kind of data: 1 less the disagreement that was seen over the disagreement due to chance.

On classes that is Cohen's κ, and on numbers the quadratic-weighted κ. It depends on the ratings only through
a few means, which lets weights, priors, posterior draws and standard errors share one formula.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evals.stats.ratings import Ratings, as_points, design_effect, disagreement
from evals.stats.tables import Floats, Integers

# Jeffreys' prior on two classes: half an item in each of four cells. More classes share the same two
# items, since half an item in each of 100 cells would outweigh 50 labels and drag κ towards zero.
PRIOR_ITEMS = 2.0
# On a graded scale, the prior's cells lie between this many points of the range that was used.
PRIOR_POINTS = 5
# Rounding takes off the error of floating point, so that a figure exactly on a floor passes it.
DECIMALS = 12


@dataclass(frozen=True)
class Table:
    """A cell for each pair of values that the ratings hold, and then one for each of the prior's."""

    # For each cell: its disagreement, its two points' squared lengths, the gold point and the judge's point.
    moments: Floats
    counts: Floats
    prior: Floats
    # Each item's cell.
    cells: Integers

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        pairs, cells = np.unique(ratings.gold + 1j * ratings.judged, return_inverse=True)
        counts = np.bincount(cells, ratings.weights / ratings.weights.mean())
        used = prior_values(np.append(pairs.real[counts > 0], pairs.imag[counts > 0]), ratings.is_graded)
        gold = np.append(pairs.real, used.repeat(len(used)))
        judged = np.append(pairs.imag, np.tile(used, len(used)))
        points = np.hstack(np.split(as_points(np.append(gold, judged), ratings.is_graded), 2))
        moments = np.column_stack(
            [disagreement(gold, judged, ratings.is_graded), np.square(points).sum(axis=1), points]
        )
        prior = np.full(len(used) ** 2, PRIOR_ITEMS / len(used) ** 2)
        return cls(moments, np.append(counts, 0 * prior), np.append(np.zeros(len(pairs)), prior), cells)

    @property
    def smoothed(self) -> Floats:
        return self.counts + self.prior

    def scaled(self, factor: float) -> Self:
        """The same proportions on more or fewer items. The prior stays as it is."""
        return replace(self, counts=self.counts * factor)

    def influences(self, counts: Floats) -> Floats:
        """How strongly one more item in each cell pulls the κ of these counts."""
        means = counts @ self.moments / counts.sum()
        seen, by_chance = _seen_and_by_chance(means)
        gold_mean, judged_mean = np.split(means[2:], 2)
        slopes = np.concatenate([[-by_chance, seen], -2 * seen * judged_mean, -2 * seen * gold_mean]) / by_chance**2
        return (self.moments - means) @ slopes

    def spread(self, counts: Floats) -> float:
        """The standard error of these counts' κ, times the square root of their sum."""
        return float(np.sqrt(np.average(np.square(self.influences(counts)), weights=counts)))


def kappa(ratings: Ratings) -> float | None:
    """None when chance alone explains all agreement: no items, or one value only."""
    if not len(ratings) or np.ptp([ratings.gold, ratings.judged]) == 0:
        return None
    table = Table.of(ratings)
    return round(float(kappa_of(table.moments, table.counts)), DECIMALS) + 0.0


def kappa_of(moments: Floats, counts: Floats) -> Floats:
    """κ for each row of counts, where it is defined."""
    seen, by_chance = _seen_and_by_chance(counts @ moments / counts.sum(axis=-1, keepdims=True))
    return 1 - seen / by_chance


def effective_table(ratings: Ratings) -> Table:
    """Shrunk to the number of independent, equally weighted items that would tell κ as precisely."""
    table = Table.of(ratings)
    influences = table.influences(table.smoothed)
    unseen = float(table.prior @ np.square(influences))
    return table.scaled(1 / design_effect(ratings, influences[table.cells], unseen))


def kappa_standard_error(ratings: Ratings) -> float | None:
    """The large-sample (delta method) standard error of κ."""
    if len(ratings) < 2 or kappa(ratings) is None:
        return None
    table = effective_table(ratings)
    return table.spread(table.counts) / float(np.sqrt(table.counts.sum()))


def prior_values(values: Floats, is_graded: bool) -> Floats:
    """Classes that nobody used get no prior, and nor does the part of a range that nobody used."""
    used = np.unique(values)
    return np.linspace(used[0], used[-1], PRIOR_POINTS) if is_graded and len(used) > PRIOR_POINTS else used


def _seen_and_by_chance(means: Floats) -> tuple[Floats, Floats]:
    gold_mean, judged_mean = np.split(means[..., 2:], 2, axis=-1)
    return means[..., 0], means[..., 1] - 2 * (gold_mean * judged_mean).sum(axis=-1)
