"""Paired comparisons: two judges on the same items, and the two slots of a pairwise judge."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, ndtri

from evals.stats.agreement import cohen_kappa, kappa_influences
from evals.stats.intervals import TAIL
from evals.stats.tables import cross_tabulate, kappa_of, with_prior

# The interval is a large-sample one.
MIN_PAIRED_ITEMS = 20


def kappa_difference(gold: Sequence[int], first: Sequence[int], second: Sequence[int]) -> dict[str, float] | None:
    """The second judge's κ less the first's, as `{value, low, high}` (95%), over the items both judged.

    A negative class is an abstention. None below 20 items, or where either κ is undefined.
    """
    ratings = np.array([gold, first, second], dtype=np.int64)
    ratings = ratings[:, (ratings >= 0).all(axis=0)]
    items = ratings.shape[1]
    if items < MIN_PAIRED_ITEMS:
        return None
    # Renumbering drops the classes that nobody used, which would otherwise receive prior weight.
    classes, renumbered = np.unique(ratings, return_inverse=True)
    counts = cross_tabulate(len(classes), *renumbered.reshape(ratings.shape))
    first_kappa, second_kappa = (cohen_kappa(counts.sum(axis=other).tolist()) for other in (2, 1))
    if first_kappa is None or second_kappa is None:
        return None
    value = float(second_kappa - first_kappa)

    # The prior keeps two judges that happen to agree on every item from seeming surely equal.
    smoothed = with_prior(counts)
    tables = (smoothed.sum(axis=2), smoothed.sum(axis=1))
    first_centre, second_centre = (float(kappa_of(table)) for table in tables)
    first_pull = np.array(kappa_influences(tables[0].tolist(), first_centre))
    second_pull = np.array(kappa_influences(tables[1].tolist(), second_centre))
    pull = second_pull[:, None, :] - first_pull[:, :, None]
    variance = np.average((pull - np.average(pull, weights=smoothed)) ** 2, weights=smoothed) / items
    margin = float(-ndtri(TAIL) * np.sqrt(variance))
    # Centred on the raw difference, the interval would cover only 91% on 50 skewed labels.
    centre = second_centre - first_centre
    return {"value": value, "low": min(value, centre - margin), "high": max(value, centre + margin)}


def first_slot_p_value(first_wins: int, second_wins: int) -> float | None:
    """The exact two-sided binomial test that both slots win equally often; None without any wins."""
    decided = first_wins + second_wins
    if not decided:
        return None
    return min(1.0, 2 * float(bdtr(min(first_wins, second_wins), decided, 0.5)))
