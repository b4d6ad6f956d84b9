"""The confidence above which a judge's verdicts can be accepted, with a bound on how many are wrong."""

from collections import Counter
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincc

from eirel.values.documents import Document
from evals.stats.ratings import Ratings, design_effect
from evals.stats.tables import Floats, Integers

# The chance that the region's true risk is above its bound.
ERROR_RATE = 0.1
# A smaller region fails its test on a few unlucky errors, and would end the sequence before it starts.
MIN_REGION_ITEMS = 50
# Where sequences of tests start, as shares of the items. Several starts keep a cluster of confident
# errors at the very top from hiding a large region that is sound.
START_SHARES = (0.0, 0.2, 0.5)
# Every test is a chance to stop early, so thresholds are tried in steps and not one by one.
MIN_STEP_ITEMS = 5
MAX_STEPS = 100
MAX_CURVE_POINTS = 50


class AcceptRegion(Document):
    """With 90% confidence, at most `risk_bound` of the verdicts at or above `threshold` disagree with people."""

    threshold: float
    coverage: float
    risk_bound: float
    n: int


class NoAcceptRegion(Document):
    refusal_code: Literal["too_few_items", "no_threshold_qualifies"]


class RiskPoint(Document):
    threshold: float
    coverage: float
    risk: float


def fit_accept_region(
    confidences: ArrayLike, ratings: Ratings, max_risk: float, tolerance: float = 0
) -> AcceptRegion | NoAcceptRegion:
    """The lowest threshold shown, with 90% confidence, to keep the error share at or below `max_risk`.

    An error is a verdict further than `tolerance` from the gold value. `n` counts all the items fitted on.
    """
    errors, total = are_errors(ratings, tolerance), len(ratings)
    thresholds, kept, coverage, risk = _regions(confidences, errors, ratings.weights)
    if total < MIN_REGION_ITEMS:
        return {"refusal_code": "too_few_items"}
    start_sizes = [max(MIN_REGION_ITEMS, share * total) for share in START_SHARES]
    starts = Counter(np.searchsorted(kept, start_sizes).tolist())
    step = max(MIN_STEP_ITEMS, total // MAX_STEPS)
    steps = np.searchsorted(kept, [*range(MIN_REGION_ITEMS, total, step), total]).tolist()
    strictest_first = np.argsort(-np.asarray(confidences), kind="stable")

    def chance_of_so_few_errors(region: int) -> float:
        """The binomial test, on as many independent items as the region's are worth."""
        rows = strictest_first[: kept[region]]
        items = kept[region] / design_effect(ratings[rows], errors[rows], unseen=1)
        wrong = risk[region] * items
        return float(betaincc(wrong + 1, items - wrong, max_risk)) if wrong < items else 1.0

    # The fallback procedure: a test that passes hands its level on, and one that fails forfeits it.
    widest, level = None, 0.0
    for region in sorted({*starts, *steps}):
        level += ERROR_RATE * starts[region] / len(START_SHARES)
        if level and chance_of_so_few_errors(region) <= level:
            widest = region
        else:
            level = 0.0
    if widest is None:
        return {"refusal_code": "no_threshold_qualifies"}
    return {
        "threshold": float(thresholds[widest]),
        "coverage": float(coverage[widest]),
        # The tests vouch for this figure only: a tighter one, read off the chosen region, has no guarantee.
        "risk_bound": float(max_risk),
        "n": total,
    }


def risk_coverage_curve(confidences: ArrayLike, ratings: Ratings, tolerance: float = 0) -> list[RiskPoint]:
    """The observed error share at evenly spaced coverages, strictest threshold first."""
    if not len(ratings):
        return []
    thresholds, kept, coverage, risk = _regions(confidences, are_errors(ratings, tolerance), ratings.weights)
    sizes = np.linspace(0, len(ratings), MAX_CURVE_POINTS + 1)[1:]
    return [
        {"threshold": float(thresholds[region]), "coverage": float(coverage[region]), "risk": float(risk[region])}
        for region in np.unique(np.searchsorted(kept, sizes))
    ]


def are_errors(ratings: Ratings, tolerance: float) -> Floats:
    # A mean of three numbers is inexact, and must not miss by rounding alone.
    return (np.abs(ratings.gold - ratings.judged) > tolerance * (1 + 1e-9)).astype(np.float64)


def _regions(confidences: ArrayLike, errors: Floats, weights: Floats) -> tuple[Floats, Integers, Floats, Floats]:
    """Each distinct confidence, highest first. At or above it: the items, their share, and their error share."""
    values = np.asarray(confidences, dtype=np.float64)
    if len(values) != len(errors) or not np.isfinite(values).all():
        raise ValueError("Every item needs one finite confidence.")
    # A threshold cannot separate tied confidences, so they enter a region together.
    negated, position, items = np.unique(-values, return_inverse=True, return_counts=True)
    kept, wrong = np.bincount(position, weights).cumsum(), np.bincount(position, weights * errors).cumsum()
    return -negated + 0.0, items.cumsum(), kept / kept[-1:], wrong / kept
