"""Finds the moment from which a judge has disagreed with people more than it did before."""

from typing import Any

import numpy as np
from scipy.special import xlogy

from evals.stats.kappa import kappa
from evals.stats.ratings import Ratings, design_effect
from evals.stats.tables import Integers

MIN_LABELS_BEFORE = 20
MIN_LABELS_AFTER = 10
# The log of the likelihood ratio that a change needs. It sets how seldom a steady judge is demoted.
MIN_EVIDENCE = 6.2
# A year holds more short stretches than long ones for luck to strike in, so shorter ones need more.
SHORT_STRETCH = 60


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
    weighed = ratings.weights * mistakes
    mass, size = weighed.cumsum()[starts - 1], ratings.weights.cumsum()[starts - 1]
    before, after = mass / size, (weighed.sum() - mass).clip(min=0) / (ratings.weights.sum() - size)
    evidence = _likelihood_ratio(before, starts, after, len(ratings) - starts) * (after > before)
    needed = MIN_EVIDENCE + 2 * np.log(SHORT_STRETCH / (len(ratings) - starts)).clip(min=0)
    best = int(np.where(evidence >= needed, evidence, 0).argmax())
    if evidence[best] < needed[best]:
        return None
    start = int(starts[best])
    # Mistakes that come from a few cases are worth no more than those cases.
    worth = [
        len(ratings[side]) / design_effect(ratings[side], mistakes[side], unseen=1)
        for side in (slice(start), slice(start, None))
    ]
    if _likelihood_ratio(before[best], worth[0], after[best], worth[1]) < needed[best]:
        return None
    since = kappa(ratings[start:])
    return start if since is not None and since < floor else None


def _likelihood_ratio(before: Any, items_before: Any, after: Any, items_after: Any) -> Any:
    """Its log, for two Poisson rates of mistakes against one."""
    pooled = (before * items_before + after * items_after) / (items_before + items_after)
    return items_before * xlogy(before, before / pooled) + items_after * xlogy(after, after / pooled)
