"""A lower bound on κ that stays valid however often it is looked at."""

from bisect import bisect_left
from math import log, sqrt

from evals.stats.agreement import Confusion, cohen_kappa, kappa_spread
from evals.stats.tables import Floats, kappa_of, used_classes, with_prior

# The chance that the bound is ever above the true κ, over all looks.
ERROR_RATE = 0.05
# The bound is asymptotic, so it starts where the gate does.
MIN_LABELS = 50
# The mixture's prior weight, in labels. It makes the bound tightest at a few hundred labels.
MIXTURE_LABELS = 50
# Further labels beyond which certification counts as out of reach.
MAX_FURTHER_LABELS = 100_000


def kappa_lower_bound(confusion: Confusion) -> float | None:
    """A one-sided 95% confidence sequence for κ; None below 50 labels or where κ is undefined."""
    if cohen_kappa(confusion) is None:
        return None
    table = used_classes(confusion)
    return _lower_bound(table) if table.sum() >= MIN_LABELS else None


def labels_needed(confusion: Confusion, floor: float) -> int | None:
    """Further labels until the bound reaches the floor, if they fall in the same proportions.

    0 when it already does. None when κ is not above the floor, or too close to it ever to tell.
    """
    kappa = cohen_kappa(confusion)
    if kappa is None or float(kappa) <= floor:
        return None
    table = used_classes(confusion)
    labels = int(table.sum())

    def certified_after(further: int) -> bool:
        total = labels + further
        return total >= MIN_LABELS and _lower_bound(table * (total / labels)) >= floor

    if certified_after(0):
        return 0
    further = bisect_left(range(MAX_FURTHER_LABELS + 1), True, lo=1, key=certified_after)
    return further if further <= MAX_FURTHER_LABELS else None


def _lower_bound(table: Floats) -> float:
    # Without the prior, a run of perfect agreement would have no spread and certify at once.
    smoothed = with_prior(table)
    labels = float(table.sum())
    kappa = float(kappa_of(smoothed))
    bound = kappa - kappa_spread(smoothed.tolist(), kappa) * _mixture_boundary(labels) / labels
    return max(-1.0, min(bound, float(kappa_of(table))))


def _mixture_boundary(steps: float) -> float:
    """A height that a standard random walk ever crosses with chance ERROR_RATE (one-sided normal mixture)."""
    weight = steps + MIXTURE_LABELS
    return sqrt(2 * weight * log(1 + sqrt(weight / MIXTURE_LABELS) / (2 * ERROR_RATE)))
