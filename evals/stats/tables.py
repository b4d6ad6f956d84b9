"""Count tables as arrays: building them, smoothing them, and their κ in floating point."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evals.stats.agreement import Confusion

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Jeffreys' prior on two classes: half an item in each of four cells. More classes share the same two
# items, since half an item in each of 100 cells would outweigh 50 labels and drag κ towards zero.
PRIOR_ITEMS = 2.0


def cross_tabulate(class_count: int, *ratings: ArrayLike) -> Integers:
    """Count the items by the class that each rater gave them, with one axis a rater."""
    shape = (class_count,) * len(ratings)
    cells = np.ravel_multi_index(tuple(np.asarray(rating, dtype=np.int64) for rating in ratings), shape)
    return np.bincount(cells, minlength=class_count ** len(ratings)).reshape(shape)


def used_classes(confusion: Confusion) -> Floats:
    """The matrix without the classes that nobody used, which would otherwise receive prior weight."""
    table = np.asarray(confusion, dtype=np.float64)
    used = table.sum(axis=0) + table.sum(axis=1) > 0
    return table[np.ix_(used, used)]


def with_prior(table: Floats | Integers) -> Floats:
    return table.astype(np.float64) + PRIOR_ITEMS / table.size


def kappa_of(tables: Floats | Integers) -> Floats:
    """κ over the last two axes, for tables in which it is defined."""
    total = tables.sum(axis=(-2, -1))
    agreed = np.trace(tables, axis1=-2, axis2=-1) / total
    chance = (tables.sum(axis=-1) * tables.sum(axis=-2)).sum(axis=-1) / total**2
    return (agreed - chance) / (1 - chance)


def smoothed_rates(table: Integers) -> Floats:
    """Each cell's share of its row under Jeffreys' prior, so that no variance built on it is zero."""
    return (table + 0.5) / (table.sum(axis=1, keepdims=True) + 1)


def reweight(table: Integers, row_shares: Floats) -> tuple[Floats, Floats]:
    """The columns' shares if the rows occurred in the given shares, and each one's sampling variance.

    A row without items keeps its own class, with the largest variance that a share can have.
    """
    row_items = table.sum(axis=1, keepdims=True)
    divisor = row_items.clip(min=1)
    rates = np.where(row_items > 0, table / divisor, np.eye(len(table)))
    smoothed = smoothed_rates(table)
    return row_shares @ rates, row_shares**2 @ (smoothed * (1 - smoothed) / divisor)
