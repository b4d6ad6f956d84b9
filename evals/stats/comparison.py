"""Paired comparisons: two judges on the same items, and the two slots of a pairwise judge."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, ndtri

from eirel.values.documents import Document
from evals.stats.intervals import KAPPA_TAIL
from evals.stats.kappa import PRIOR_ITEMS, Table, kappa, kappa_of, prior_values
from evals.stats.ratings import MIN_INTERVAL_CASES, Ratings, design_effect

# The interval is a large-sample one.
MIN_PAIRED_ITEMS = 20


class KappaDifference(Document):
    value: float
    low: float
    high: float


def kappa_difference(first: Ratings, second_judged: ArrayLike) -> KappaDifference | None:
    """The second judge's κ less the first's on the same items, with a 95% interval.

    NaN is no verdict, and leaves the item out. None below 20 items or 10 cases, or where a κ is undefined.
    """
    second = replace(first, judged=np.asarray(second_judged, dtype=np.float64))
    by_both = ~np.isnan(first.judged + second.judged)
    first, second = first[by_both], second[by_both]
    first_kappa, second_kappa, items = kappa(first), kappa(second), len(first)
    if first_kappa is None or second_kappa is None or items < MIN_PAIRED_ITEMS or first.case_count < MIN_INTERVAL_CASES:
        return None

    # The prior keeps two judges that happen to agree on every item from seeming surely equal.
    seen = np.array([first.gold, first.judged, second.judged])
    used = prior_values(seen.ravel(), first.is_graded)
    gold, *verdicts = np.hstack([seen, np.reshape(np.meshgrid(used, used, used), (3, -1))])
    prior = np.full(len(used) ** 3, PRIOR_ITEMS / len(used) ** 3)

    def paired(effect: float) -> tuple[float, np.ndarray, np.ndarray]:
        """The smoothed difference, and each row's pull on it and its weight."""
        weights = np.append(first.weights / first.weights.mean() / effect, prior)
        one, other = (Table.of(Ratings.of(gold, each, is_graded=first.is_graded, weights=weights)) for each in verdicts)
        centre = kappa_of(other.moments, other.counts) - kappa_of(one.moments, one.counts)
        return (
            float(centre),
            other.influences(other.counts)[other.cells] - one.influences(one.counts)[one.cells],
            weights,
        )

    _, pulls, _ = paired(1)
    # Either judge may have mistakes that the sample missed.
    effect = design_effect(first, pulls[:items], unseen=2 * prior @ np.square(pulls[items:]))
    # Centred on the raw difference, the interval would cover only 91% on 50 skewed labels.
    centre, pulls, weights = paired(effect)
    margin = float(-ndtri(KAPPA_TAIL) * np.sqrt(np.average(np.square(pulls), weights=weights) * effect / items))
    value = second_kappa - first_kappa
    return {"value": value, "low": min(value, centre - margin), "high": max(value, centre + margin)}


def first_slot_p_value(first_wins: int, second_wins: int) -> float | None:
    """The exact two-sided binomial test that both slots win equally often; None without any wins."""
    decided = first_wins + second_wins
    if not decided:
        return None
    return min(1.0, 2 * float(bdtr(min(first_wins, second_wins), decided, 0.5)))
