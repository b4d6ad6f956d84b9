"""A lower bound on κ that stays valid however often it is looked at, and however many versions are tried."""

from bisect import bisect_left
from math import log, sqrt

from evals.stats.kappa import Table, effective_table, kappa, kappa_of
from evals.stats.ratings import Ratings

# The chance that any bound on one gold set is ever above its true κ, over all looks and all versions.
ERROR_RATE = 0.05
# The bound is asymptotic, so it starts where the gate does.
MIN_LABELS = 50
MIN_CASES = 20
# The mixture's prior weight, in labels. It makes the bound tightest at a few hundred labels.
MIXTURE_LABELS = 50
# Further labels beyond which certification counts as out of reach.
MAX_FURTHER_LABELS = 100_000


def kappa_lower_bound(ratings: Ratings, attempt: int = 1) -> float | None:
    """A one-sided confidence sequence for κ; None below 50 labels or 20 cases, or where κ is undefined.

    `attempt` is the version's place among those that were tried on this gold set, from 1.
    """
    if len(ratings) < MIN_LABELS or ratings.case_count < MIN_CASES or kappa(ratings) is None:
        return None
    return _lower_bound(effective_table(ratings), attempt)


def labels_needed(ratings: Ratings, floor: float, attempt: int = 1) -> int | None:
    """Further labels until the bound reaches the floor, if they fall in the same proportions, on new cases.

    0 when it already does. None when κ is not above the floor or too close to it ever to tell, and
    while there are too few cases to say.
    """
    value = kappa(ratings)
    if value is None or value <= floor or ratings.case_count < MIN_CASES:
        return None
    table, labels = effective_table(ratings), len(ratings)

    def certified_after(further: int) -> bool:
        total = labels + further
        return total >= MIN_LABELS and _lower_bound(table.scaled(total / labels), attempt) >= floor

    if certified_after(0):
        return 0
    further = bisect_left(range(MAX_FURTHER_LABELS + 1), True, lo=1, key=certified_after)
    return further if further <= MAX_FURTHER_LABELS else None


def _lower_bound(table: Table, attempt: int) -> float:
    # These shares add up to 1 over all attempts, and a later attempt never changes an earlier one's.
    error_rate = ERROR_RATE / (attempt * (attempt + 1))
    labels = float(table.counts.sum())
    # Without the prior, a run of perfect agreement would have no spread and certify at once.
    margin = table.spread(table.smoothed) * _mixture_boundary(labels, error_rate) / labels
    bound = float(kappa_of(table.moments, table.smoothed)) - margin
    return max(-1.0, min(bound, float(kappa_of(table.moments, table.counts))))


def _mixture_boundary(steps: float, error_rate: float) -> float:
    """A height that a standard random walk ever crosses with this chance (one-sided normal mixture)."""
    weight = steps + MIXTURE_LABELS
    return sqrt(2 * weight * log(1 + sqrt(weight / MIXTURE_LABELS) / (2 * error_rate)))
