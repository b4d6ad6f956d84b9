"""Count tables as arrays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def cross_tabulate(class_count: int, *ratings: ArrayLike) -> Integers:
    """Count the items by the class that each rater gave them, with one axis a rater."""
    shape = (class_count,) * len(ratings)
    cells = np.ravel_multi_index(tuple(np.asarray(rating, dtype=np.int64) for rating in ratings), shape)
    return np.bincount(cells, minlength=class_count ** len(ratings)).reshape(shape)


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
