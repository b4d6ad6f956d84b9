"""Finds the moment from which a judge has disagreed with people more than it did before."""

from typing import Any

import numpy as np
from scipy.special import xlogy

from evals.stats.kappa import kappa
from evals.stats.ratings import Ratings, design_effect
from evals.stats.tables import Floats, Integers

MIN_LABELS_BEFORE = 20
MIN_LABELS_AFTER = 10
# The log of the likelihood ratio that a change needs. It sets how seldom a steady judge is demoted.
MIN_EVIDENCE = 6.2
# A year holds more short stretches than long ones for luck to strike in, so shorter ones need more.
SHORT_STRETCH = 60
# A place whose log likelihood is this near the best one's could as well be where the change began.
PLAUSIBLE_WITHIN = 1.0


def find_fall(ratings: Ratings, starts: Integers, floor: float) -> int | None:
    """The first item after a clear rise in disagreement that has taken κ below the floor, if there is one.

    The items are in order of arrival, and `starts` are those at which a change could have begun. It tests
    disagreement rather than κ, which also falls when a sound judge meets traffic that is all of one class.
    """
    starts = starts[(starts >= MIN_LABELS_BEFORE) & (starts <= len(ratings) - MIN_LABELS_AFTER)]
    gaps = ratings.disagreements
    if not len(starts) or not gaps.any():
        return None
    # In these units, gaps of any size vary about as much as a count of mistakes does.
    mistakes = gaps * gaps.sum() / np.square(gaps).sum()
    # The search counts items alike. With weights, old items that count for little would pass as part of the fall.
    so_far, items_after = mistakes.cumsum()[starts - 1], len(ratings) - starts
    before, after = so_far / starts, (mistakes.sum() - so_far).clip(min=0) / items_after
    evidence = _likelihood_ratio(before, starts, after, items_after) * (after > before)
    needed = MIN_EVIDENCE + 2 * np.log(SHORT_STRETCH / items_after).clip(min=0)
    best = int(np.where(evidence >= needed, evidence, 0).argmax())
    if evidence[best] < needed[best] or _weighed_evidence(ratings, mistakes, starts[best]) < needed[best]:
        return None
    if not _is_below(ratings[starts[best] :], floor):
        return None
    # To place it too late only costs labels. Too early, and old labels would vouch for the new traffic.
    plausible = starts[best:][evidence[best:] >= evidence[best] - PLAUSIBLE_WITHIN]
    return next(int(start) for start in plausible[::-1] if _is_below(ratings[start:], floor))


def _weighed_evidence(ratings: Ratings, mistakes: Floats, start: int) -> float:
    """Mistakes that come from a few cases, or from items that were picked for being hard, are worth less."""
    (before, items_before), (after, items_after) = (
        (
            np.average(mistakes[side], weights=ratings.weights[side]),
            len(ratings[side]) / design_effect(ratings[side], mistakes[side], unseen=1),
        )
        for side in (slice(start), slice(start, None))
    )
    return float(_likelihood_ratio(before, items_before, after, items_after)) if after > before else 0.0


def _is_below(ratings: Ratings, floor: float) -> bool:
    value = kappa(ratings)
    return value is not None and value < floor


def _likelihood_ratio(before: Any, items_before: Any, after: Any, items_after: Any) -> Any:
    """Its log, for two Poisson rates of mistakes against one."""
    pooled = (before * items_before + after * items_after) / (items_before + items_after)
    return items_before * xlogy(before, before / pooled) + items_after * xlogy(after, after / pooled)
