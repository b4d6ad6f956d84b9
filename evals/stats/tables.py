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
