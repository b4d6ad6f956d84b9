"""The confidence above which a judge's verdicts can be accepted, with a bound on how many are wrong."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import bdtr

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

TOO_FEW_ITEMS = "too_few_items"
NO_THRESHOLD_QUALIFIES = "no_threshold_qualifies"


def fit_accept_region(confidences: Sequence[float], errors: Sequence[bool], max_risk: float) -> dict[str, Any]:
    """The lowest threshold shown, with 90% confidence, to keep the error share at or below `max_risk`.

    Gives `{threshold, coverage, risk_bound, n}`, or `{refusal_code}`. `n` counts all the items fitted on.
    """
    thresholds, kept, wrong = _regions(confidences, errors)
    total = len(confidences)
    if total < MIN_REGION_ITEMS:
        return {"refusal_code": TOO_FEW_ITEMS}
    start_sizes = [max(MIN_REGION_ITEMS, share * total) for share in START_SHARES]
    starts = Counter(np.searchsorted(kept, start_sizes).tolist())
    step = max(MIN_STEP_ITEMS, total // MAX_STEPS)
    steps = np.searchsorted(kept, [*range(MIN_REGION_ITEMS, total, step), total]).tolist()

    # The fallback procedure: a test that passes hands its level on, and one that fails forfeits it.
    widest, level = None, 0.0
    for region in sorted({*starts, *steps}):
        level += ERROR_RATE * starts[region] / len(START_SHARES)
        if level and bdtr(wrong[region], kept[region], max_risk) <= level:
            widest = region
        else:
            level = 0.0
    if widest is None:
        return {"refusal_code": NO_THRESHOLD_QUALIFIES}
    return {
        "threshold": float(thresholds[widest]),
        "coverage": float(kept[widest] / total),
        # The tests vouch for this figure only: a tighter one, read off the chosen region, has no guarantee.
        "risk_bound": float(max_risk),
        "n": total,
    }


def risk_coverage_curve(confidences: Sequence[float], errors: Sequence[bool]) -> list[dict[str, float]]:
    """The observed error share at evenly spaced coverages, strictest threshold first."""
    thresholds, kept, wrong = _regions(confidences, errors)
    total = len(confidences)
    if not total:
        return []
    sizes = np.linspace(0, total, MAX_CURVE_POINTS + 1)[1:]
    return [
        {
            "threshold": float(thresholds[region]),
            "coverage": float(kept[region] / total),
            "risk": float(wrong[region] / kept[region]),
        }
        for region in np.unique(np.searchsorted(kept, sizes))
    ]


def _regions(confidences: Sequence[float], errors: Sequence[bool]) -> tuple[Floats, Integers, Integers]:
    """Each distinct confidence, highest first, with the items and the errors at or above it."""
    values = np.asarray(confidences, dtype=np.float64)
    if len(values) != len(errors) or not np.isfinite(values).all():
        raise ValueError("Every item needs one finite confidence and one error flag.")
    # A threshold cannot separate tied confidences, so they enter a region together.
    distinct, position, items = np.unique(values, return_inverse=True, return_counts=True)
    wrong = np.bincount(position[np.asarray(errors, dtype=bool)], minlength=len(distinct))
    return distinct[::-1], items[::-1].cumsum(), wrong[::-1].cumsum()
