"""Maps from a judge's numbers to people's, and pass marks. Each is fitted for κ itself."""

import numpy as np
from scipy.optimize import isotonic_regression

from evals.stats.ratings import Ratings
from evals.stats.tables import Floats

Points = tuple[tuple[float, float], ...]
Bounds = tuple[float, float]

# More would follow the noise of a few labels.
MAX_KNOTS = 10
DECIMALS = 4


def straight_map(ratings: Ratings, bounds: Bounds) -> Points | None:
    """A line that gives the judge people's mean and spread. None if the judge gives one number only.

    Least squares would shrink the spread, and κ counts that against a judge.
    """
    if not (line := _matching_line(ratings.judged, ratings)):
        return None
    slope, offset = line
    bends = [(bound - offset) / slope for bound in bounds]
    knots = np.unique(np.clip([*bounds, *bends], *bounds).round(DECIMALS))
    return _points(knots, slope * knots + offset, bounds)


def curved_map(ratings: Ratings, bounds: Bounds) -> Points | None:
    """The rising curve that correlates best with people (isotonic regression), stretched to their mean and spread."""
    numbers, bins = np.unique(ratings.judged, return_inverse=True)
    if len(numbers) > MAX_KNOTS:
        edges = np.quantile(ratings.judged, np.linspace(0, 1, MAX_KNOTS + 1)[1:-1])
        bins = np.unique(np.searchsorted(edges, ratings.judged), return_inverse=True)[1]
    weights = np.bincount(bins, ratings.weights)
    knots, means = (np.bincount(bins, ratings.weights * each) / weights for each in (ratings.judged, ratings.gold))
    curve = isotonic_regression(means, weights=weights).x
    if not (line := _matching_line(np.interp(ratings.judged, knots, curve), ratings)):
        return None
    knots, firsts = np.unique(knots.round(DECIMALS), return_index=True)
    return _points(knots, line[0] * curve[firsts] + line[1], bounds)


def best_mark(scores: Floats, passes: Floats, weights: Floats) -> float | None:
    """The least passing score that gives the highest κ: halfway between two that were seen. `passes` is 1 or 0."""
    seen, bins = np.unique(scores, return_inverse=True)
    shares = weights / weights.sum()
    if len(seen) < 2 or np.ptp(passes) == 0:
        return None
    # For a mark just above each score: the share that fails, and the share that fails though people pass it.
    failed, missed = (np.bincount(bins, each).cumsum()[:-1] for each in (shares, shares * passes))
    good = shares @ passes
    wrong = missed + (1 - failed) - (good - missed)
    best = int(np.argmin(wrong / (good * failed + (1 - good) * (1 - failed))))
    return round(float(seen[best] + seen[best + 1]) / 2, 6)


def _matching_line(values: Floats, ratings: Ratings) -> tuple[float, float] | None:
    if np.ptp(values) < 10**-DECIMALS or np.ptp(ratings.gold) == 0:
        return None
    (mean, spread), (gold_mean, gold_spread) = (_moments(each, ratings.weights) for each in (values, ratings.gold))
    return gold_spread / spread, gold_mean - mean * gold_spread / spread


def _moments(values: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(np.average(values, weights=weights))
    return mean, float(np.sqrt(np.average(np.square(values - mean), weights=weights)))


def _points(knots: Floats, values: Floats, bounds: Bounds) -> Points:
    return tuple(zip(knots.tolist(), np.clip(values.round(DECIMALS), *bounds).tolist(), strict=True))
