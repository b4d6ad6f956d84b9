"""How often a cascade may give another class than its dear judge: a threshold that bounds it, and a running test."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from evals.stats.ratings import MIN_INTERVAL_CASES, Ratings, design_effect

CONFIDENCE = 0.9
# The chance that a cascade within its tolerance is ever switched off. Half is for all the traffic, and the
# candidates share the other half.
FALSE_ALARMS = 0.05
# The test looks for these multiples of the tolerance.
EXCESSES = (1.5, 3, 7, 20)
# Trouble may start at any item. Three tenths of the test's power go to a start among this many first ones.
EARLY_ITEMS = 500


class Threshold(NamedTuple):
    confidence: float
    # Each is a share of all the items.
    settled: float
    differing: float
    differing_at_most: float


def thresholds(confidences: ArrayLike, differs: ArrayLike, cases: Sequence[Hashable]) -> list[Threshold]:
    """The strictest first. NaN is an item that the first judge may not settle."""
    sure, wrong = np.asarray(confidences, dtype=np.float64), np.asarray(differs, dtype=bool)
    items = Ratings.of(wrong, wrong, cases=cases)
    # In hundredths, so that a model's free numbers make few thresholds.
    levels = np.unique(np.floor(np.round(sure[~np.isnan(sure)] * 100, 6)) / 100)[::-1]
    return [_threshold(float(level), sure >= level, wrong, items) for level in levels]


def widest_within(tolerance: float, strictest_first: Sequence[Threshold]) -> Threshold | None:
    """Differences only grow as the threshold falls, so stopping at the first failure keeps the confidence whole."""
    widest = None
    for threshold in strictest_first:
        if threshold.differing_at_most > tolerance:
            break
        widest = threshold
    return widest


def items_needed(tolerance: float) -> int:
    """Of separate cases, if not one differs."""
    return max(MIN_INTERVAL_CASES, math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - tolerance)))


def _threshold(level: float, settled: np.ndarray, wrong: np.ndarray, items: Ratings) -> Threshold:
    """The bound is Clopper and Pearson's, on as many independent items as these are worth."""
    differing = (settled & wrong).astype(np.float64)
    share, bound = float(differing.mean()), 1.0
    if items.case_count >= MIN_INTERVAL_CASES and share < 1:
        worth = len(items) / design_effect(items, differing, unseen=1)
        bound = float(betaincinv(share * worth + 1, (1 - share) * worth, CONFIDENCE))
    return Threshold(level, float(settled.mean()), share, bound)


def bet(wealth: Sequence[float], seen: int, is_caught: bool, tolerance: float, audit_share: float) -> list[float]:
    """The evidence after one more distinct item, `seen` having come before it.

    Within the tolerance, an item is audited and found to differ with a chance of at most their product. Each
    item starts a likelihood ratio against that, with stakes that add up to 1, so a long honest past hides nothing.
    """
    stake, chance = _share_of(seen, EARLY_ITEMS), tolerance * audit_share
    excesses = (min(excess, 1 / tolerance) for excess in EXCESSES)
    ratios = (excess if is_caught else (1 - excess * chance) / (1 - chance) for excess in excesses)
    return [(held + stake) * ratio for held, ratio in zip(wealth or [0.0] * len(EXCESSES), ratios, strict=True)]


def is_beyond_tolerance(wealth: Sequence[float], place: int = 0) -> bool:
    """By Ville's inequality, however often it is asked. `place` numbers the candidates from 1; 0 is all traffic."""
    level = FALSE_ALARMS / 2 * (_share_of(place - 1, 1) if place else 1)
    return sum(wealth) / len(EXCESSES) >= 1 / level


def _share_of(place: int, scale: int) -> float:
    """Over the places 0, 1, 2 and so on, these add up to 1."""
    return float((1 + place / scale) ** -0.5 - (1 + (place + 1) / scale) ** -0.5)
