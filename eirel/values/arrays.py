"""Looks whole numbers up among others, a million at a time. The judge routes must not import it: it loads NumPy."""

import numpy as np
from numpy.typing import NDArray

# A look-up table is quicker than a search, up to this many rows for each value that is wanted.
DENSE = 8


def positions(rising: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each wanted value is among distinct rising ones, or -1."""
    if not len(rising) or not len(wanted):
        return np.full(len(wanted), -1)
    low, span = int(rising[0]), int(rising[-1]) - int(rising[0]) + 1
    if span == len(rising):
        places = np.subtract(wanted, low, dtype=np.int64)
        # Read without a sign, a place before the first lies past the last.
        places[places.view(np.uint64) >= span] = -1
        return places
    if span <= DENSE * len(wanted):
        table = np.full(span + 2, -1)
        table[rising - (low - 1)] = np.arange(len(rising))
        return table.take(wanted - (low - 1), mode="clip")
    places = np.minimum(np.searchsorted(rising, wanted), len(rising) - 1)
    return np.where(rising[places] == wanted, places, -1)
