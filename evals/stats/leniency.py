"""Whether a judge's numbers run above or below people's, and where on the scale."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from eirel.values.documents import Document
from evals.stats.ratings import MIN_INTERVAL_CASES, TAIL, Ratings, design_effect
from evals.stats.tables import Integers


class Gap(Document):
    n: int
    people: float
    """The mean of people's numbers."""
    judge: float
    """The mean of the judge's, on the same items."""
    low: float | None
    """Of the judge's mean less people's, at 95%. Null below 10 cases."""
    high: float | None
    leaning: Literal["lenient", "harsh"] | None
    """`lenient` if the judge is clearly higher, and `harsh` if it is clearly lower."""


class Leniency(Gap):
    """On a graded scale: the judge's numbers against people's."""

    by_point: dict[str, Gap]
    """For the items that people put nearest to each point of the scale."""


def leniency(ratings: Ratings, gold_points: Integers, names: Sequence[str]) -> Leniency:
    by_point = {names[point]: _gap(ratings[gold_points == point]) for point in np.unique(gold_points)}
    return {**_gap(ratings), "by_point": by_point}


def _gap(ratings: Ratings) -> Gap:
    people, judge = (float(np.average(side, weights=ratings.weights)) for side in (ratings.gold, ratings.judged))
    gap: Gap = {"n": len(ratings), "people": people, "judge": judge, "low": None, "high": None, "leaning": None}
    if ratings.case_count >= MIN_INTERVAL_CASES:
        gaps = ratings.judged - ratings.gold
        variance = np.average(np.square(gaps - (judge - people)), weights=ratings.weights) / (len(ratings) - 1)
        margin = float(-stdtrit(len(ratings) - 1, TAIL) * np.sqrt(variance * design_effect(ratings, gaps, unseen=0)))
        low, high = judge - people - margin, judge - people + margin
        gap |= {"low": low, "high": high, "leaning": "lenient" if low > 0 else "harsh" if high < 0 else None}
    return gap
