"""Whether luck can certify a weak judge, and how soon labels certify a sound one or demote a fallen one."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bench.simulations.figures import Figure, rate
from bench.simulations.judges import ALL_MIXES, BALANCED, KAPPA_FLOOR, MIXES, Mix
from evals.stats.assurance import kappa_lower_bound
from evals.stats.change import find_fall
from evals.stats.kappa import kappa
from evals.stats.ratings import Ratings

VERSIONS = 40
OLD_LABELS = 500
WEEKLY_LABELS = 20


def _is_ever_certified(ratings: Ratings, attempt: int = 1, every: int = 10) -> bool:
    bounds = (kappa_lower_bound(ratings[:labels], attempt) for labels in range(50, len(ratings) + 1, every))
    return any(bound is not None and bound >= KAPPA_FLOOR for bound in bounds)


def _certified(rng: Generator, mix: Mix, true_kappa: float, labels: int) -> bool:
    return _is_ever_certified(mix.ratings(rng, true_kappa, labels))


def _certified_on_cases(rng: Generator, mix: Mix) -> bool:
    return _is_ever_certified(mix.clustered(rng, 0.49, 60, 10, alike=rng.choice([0.4, 0.7, 1])))


def _any_version_certified(rng: Generator, mix: Mix) -> bool:
    gold = mix.draw(rng, 300)
    versions = (Ratings.of(gold, mix.judge(rng, gold, 0.45), is_graded=mix.is_graded) for _ in range(VERSIONS))
    return any(_is_ever_certified(version, attempt, every=50) for attempt, version in enumerate(versions, 1))


def certification(runs: int, mixes: tuple[Mix, ...] = ALL_MIXES) -> Iterator[Figure]:
    for mix in mixes:
        ever = rate(runs, _certified, mix, 0.49, 1000)
        yield Figure(f"κ 0.49 ever certified by 1,000 labels, {mix.name}", ever, at_most=0.05)
        early = rate(runs, _certified, mix, 0.75, 200)
        yield Figure(f"κ 0.75 certified by 200 labels, {mix.name}", early, at_least=0.9 if mix is BALANCED else None)


def lucky_certification(runs: int, mixes: tuple[Mix, ...] = MIXES) -> Iterator[Figure]:
    for mix in mixes:
        ever = rate(runs, _certified_on_cases, mix)
        yield Figure(f"κ 0.49 ever certified by 60 cases of 10 items, {mix.name}", ever, at_most=0.05)
        lucky = rate(runs, _any_version_certified, mix)
        yield Figure(f"any of {VERSIONS} versions of κ 0.45 certified, {mix.name}", lucky, at_most=0.05)


def _is_ever_demoted(ratings: Ratings, old_labels: int, every: int) -> bool:
    """Each fresh item came at a moment of its own, which gives a change the most places to be found."""
    return any(
        find_fall(ratings[:labels], np.arange(old_labels, labels), KAPPA_FLOOR) is not None
        or (kappa(ratings[:labels]) or 0) < KAPPA_FLOOR
        for labels in range(old_labels + every, len(ratings) + 1, every)
    )


def _fall_demotes(rng: Generator, mix: Mix) -> bool:
    ratings = mix.ratings(rng, np.repeat([0.8, 0.2], [OLD_LABELS, 60]), OLD_LABELS + 60)
    return _is_ever_demoted(ratings, OLD_LABELS, every=5)


def _steady_judge_demoted(rng: Generator, mix: Mix, old_labels: int) -> bool:
    return _is_ever_demoted(mix.ratings(rng, 0.8, old_labels + 52 * WEEKLY_LABELS), old_labels, every=5)


def fresh_labels(runs: int, mixes: tuple[Mix, ...] = ALL_MIXES) -> Iterator[Figure]:
    for mix in mixes:
        name = f"fall from 0.8 to 0.2 demoted within 60 fresh labels, {mix.name}"
        yield Figure(name, rate(runs, _fall_demotes, mix), at_least=0.9 if mix is BALANCED else None)
        demoted = rate(runs, _steady_judge_demoted, mix, 200)
        yield Figure(f"steady κ 0.8 demoted by 52 weeks of fresh labels, {mix.name}", demoted, at_most=0.05)
