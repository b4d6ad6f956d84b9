"""Whether the intervals of κ, and the accept region, hold what they claim."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.random import Generator, default_rng

from bench.simulations.figures import SEED, Figure, rate
from bench.simulations.judges import ALL_MIXES, MIXES, Mix
from evals.stats.comparison import kappa_difference
from evals.stats.intervals import kappa_interval
from evals.stats.ratings import Ratings
from evals.stats.risk import are_errors, fit_accept_region
from evals.stats.tables import Floats

MAX_RISK = 0.15
# Judges that fail the gate, pass it, and excel share each figure's runs.
KAPPAS = (0.4, 0.6, 0.8)


def _covers(ratings: Ratings, kappa: float) -> bool | None:
    interval = kappa_interval(ratings)
    return None if interval is None else interval[0] <= kappa <= interval[1]


def _plain_covers(rng: Generator, mix: Mix, labels: int) -> bool | None:
    kappa = rng.choice(KAPPAS)
    return _covers(mix.ratings(rng, kappa, labels), kappa)


def _clustered_covers(rng: Generator, mix: Mix, cases: int) -> bool | None:
    kappa = rng.choice(KAPPAS)
    return _covers(mix.clustered(rng, kappa, cases, size=10, alike=rng.choice([0.4, 0.7, 1])), kappa)


def _weighted_covers(rng: Generator, mix: Mix) -> bool | None:
    """The judge guesses on a fifth of the traffic, and those items are five times as likely to be picked."""
    is_hard = rng.random(200) < 5 / 9
    ratings = mix.ratings(rng, np.where(is_hard, 0, 0.85), 200)
    return _covers(replace(ratings, weights=np.where(is_hard, 1.0, 5.0)), 0.8 * 0.85)


def kappa_coverage(runs: int, mixes: tuple[Mix, ...] = ALL_MIXES) -> Iterator[Figure]:
    for mix, labels in product(mixes, (50, 200, 1000)):
        yield Figure(f"κ interval covers, {mix.name}, {labels} labels", rate(runs, _plain_covers, mix, labels), 0.93)


def uneven_coverage(runs: int) -> Iterator[Figure]:
    for mix in MIXES:
        for cases in (10, 20, 100):
            covered = rate(runs, _clustered_covers, mix, cases)
            yield Figure(f"κ interval covers, {mix.name}, {cases} cases of 10 items", covered, 0.93)
        yield Figure(f"κ interval covers, {mix.name}, hard items picked more", rate(runs, _weighted_covers, mix), 0.93)


def _difference_covers(rng: Generator, mix: Mix, cases: int, size: int) -> bool | None:
    first = mix.clustered(rng, 0.6, cases, size, alike=0.7)
    # The second judge is better, on whole cases at a time.
    knows = (rng.random(cases) < 0.5)[first.cases]
    second = np.where(knows, first.gold, mix.judge(rng, first.gold.astype(np.int64), 0.6))
    difference = kappa_difference(first, second)
    return None if difference is None else difference["low"] <= 0.2 <= difference["high"]


def difference_coverage(runs: int, mixes: tuple[Mix, ...] = ALL_MIXES) -> Iterator[Figure]:
    for mix, (cases, size) in product(mixes, ((50, 1), (200, 1), (30, 10))):
        covered = rate(runs, _difference_covers, mix, cases, size)
        # No large-sample interval can keep its word where a handful of cases hold all the rare values.
        target = None if cases * (1 - max(mix.shares)) < 10 and size > 1 else 0.93
        yield Figure(f"κ difference interval covers, {mix.name}, {cases} cases of {size}", covered, target)


def _scored_verdicts(rng: Generator, mix: Mix, items: int, judge: str) -> tuple[Floats, Ratings]:
    """Confidences are tied at two decimals, as a model's are. A graded verdict may be one point off."""
    confidence = rng.uniform(0.5, 1, items).round(2)
    if judge == "informative":
        return confidence, mix.ratings(rng, 2 * confidence - 1, items)
    # The worst case: every region is just over the limit, so that accepting any is a failure.
    points = np.arange(len(mix.shares))
    guess_is_wrong = mix.shares @ (np.abs(points[:, None] - points) > mix.is_graded) @ mix.shares
    kappa = 1 - (MAX_RISK + 0.005) / guess_is_wrong
    if judge == "just too risky":
        return confidence, mix.ratings(rng, kappa, items)
    return confidence, mix.clustered(rng, kappa, items // 10, 10, alike=0.7)


def _risk_exceeded(rng: Generator, mix: Mix, items: int, judge: str, true_risk: dict[object, float]) -> bool:
    region = fit_accept_region(*_scored_verdicts(rng, mix, items, judge), MAX_RISK, tolerance=mix.is_graded)
    return true_risk.get(region.get("threshold"), 0) > MAX_RISK


def accept_region(runs: int) -> Iterator[Figure]:
    for mix, judge in product(MIXES, ("informative", "just too risky", "too risky, by cases")):
        confidence, ratings = _scored_verdicts(default_rng(SEED + 1), mix, 300_000, judge)
        wrong = are_errors(ratings, mix.is_graded)
        true_risk: dict[object, float] = {
            float(cut): float(wrong[confidence >= cut].mean()) for cut in np.unique(confidence)
        }
        for items in (100, 1000):
            exceeded = rate(runs, _risk_exceeded, mix, items, judge, true_risk)
            yield Figure(f"risk above its bound, {mix.name}, {judge}, {items} labels", exceeded, at_most=0.1)
