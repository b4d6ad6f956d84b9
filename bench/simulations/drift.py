"""Whether anchors catch a judge that falls, spare one that does not, and tell it from changed traffic."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bench.simulations.figures import Figure, rate
from bench.simulations.judges import BALANCED, KAPPA_FLOOR, MIXES, SKEWED, Mix
from evals.stats.drift import ABSTAINED, AnchorMoves, judge_drift, pick_anchors, traffic_drift
from evals.stats.kappa import kappa
from evals.stats.ratings import Ratings
from evals.stats.tables import Floats, Integers

ANCHORS = 100
GOLD_ITEMS = 500
DAILY_VERDICTS = 500


class History(NamedTuple):
    mix: Mix
    gold: Integers
    weights: list[float]
    # A row for the promotion, and one for each look.
    answers: Integers

    def has_drifted(self, look: int) -> bool:
        baseline, *looks = self.answers[: look + 1]
        return judge_drift(self.gold.tolist(), baseline, looks, is_graded=self.mix.is_graded, weights=self.weights)

    def ever_drifts(self, first_look: int = 1) -> bool:
        return any(map(self.has_drifted, range(first_look, len(self.answers))))


def _answers(rng: Generator, mix: Mix, gold: Integers, judge: str, kappas: Floats) -> Integers:
    """One row of answers for each day's true κ."""
    daily_gold, daily_kappa = np.tile(gold, (len(kappas), 1)), kappas[:, None]
    if judge == "deterministic":
        return np.where(rng.random(len(gold)) < daily_kappa, gold, mix.draw(rng, len(gold)))
    if judge == "hard items":
        # A uniform number to this power has mean κ: most items are easy, and a few are always hard.
        return mix.judge(rng, daily_gold, rng.random(len(gold)) ** (1 / daily_kappa - 1))
    if judge == "one-sided":
        # Its only mistake is to overlook the second class, with the recall that gives this κ.
        first, second = mix.shares
        recall = daily_kappa / (2 * first - daily_kappa * (first - second))
        return daily_gold * (rng.random(daily_gold.shape) < recall)
    if judge == "overeager":
        # Its only mistake is to see the second class where it is not, as often as gives this κ.
        first, second = mix.shares
        false_alarms = 2 * second * (1 - daily_kappa) / (2 * second + daily_kappa * (first - second))
        return daily_gold | (rng.random(daily_gold.shape) < false_alarms)
    answers = mix.judge(rng, daily_gold, daily_kappa)
    if judge == "abstaining":
        answers[1:][rng.random(answers[1:].shape) < 0.08] = ABSTAINED
    return answers


def _promoted_history(rng: Generator, mix: Mix, judge: str, kappas: Floats, gold_items: int = GOLD_ITEMS) -> History:
    """Redrawn until day 0 passes the gate, as a real baseline has."""
    while True:
        gold = mix.draw(rng, gold_items)
        answers = _answers(rng, mix, gold, judge, kappas)
        if (kappa(Ratings.of(gold, answers[0], is_graded=mix.is_graded)) or 0) >= KAPPA_FLOOR:
            anchors, weights = pick_anchors(gold.tolist(), ANCHORS)
            return History(mix, gold[anchors], weights, answers[:, anchors])


def _falsely_demoted(rng: Generator, mix: Mix, judge: str, true_kappa: float, days: int) -> bool:
    gold_items = rng.choice([50, 100, GOLD_ITEMS])
    return _promoted_history(rng, mix, judge, np.full(days + 1, true_kappa), gold_items).ever_drifts()


def false_demotions(runs: int, days: int = 90) -> Iterator[Figure]:
    # A judge whose true κ is on the floor has the luckiest baselines.
    judges = (("noisy", 0.8), ("noisy", 0.5), ("hard items", 0.7), ("abstaining", 0.8))
    for mix, (judge, true_kappa) in product(MIXES, judges):
        demoted = rate(runs, _falsely_demoted, mix, judge, true_kappa, days)
        yield Figure(f"falsely demoted in {days} looks, {mix.name}, {judge}, κ {true_kappa}", demoted, at_most=0.05)


def a_year_of_looks(runs: int) -> Iterator[Figure]:
    for mix in MIXES:
        demoted = rate(runs, _falsely_demoted, mix, "noisy", 0.8, 364)
        yield Figure(f"steady κ 0.8 demoted by 52 weeks of anchors, {mix.name}", demoted, at_most=0.05)


def _fall_caught(rng: Generator, mix: Mix, judge: str, quiet_days: int, gold_items: int = GOLD_ITEMS) -> bool:
    kappas = np.repeat([0.8, 0.4], [1 + quiet_days, 3])
    return _promoted_history(rng, mix, judge, kappas, gold_items).ever_drifts(first_look=quiet_days + 1)


def caught_falls(runs: int) -> Iterator[Figure]:
    for mix, judge, quiet_days in product(
        MIXES, ("noisy", "hard items", "deterministic", "one-sided", "overeager"), (0, 60)
    ):
        if not (mix.is_graded and judge in {"one-sided", "overeager"}):
            name = f"fall from 0.8 to 0.4 caught in 3 looks, {mix.name}, {judge}, after {quiet_days} days"
            # The known price of picking by class: half the anchors are too few to catch this one as soon.
            target = None if (mix, judge, quiet_days) == (SKEWED, "overeager", 0) else 0.9
            yield Figure(name, rate(runs, _fall_caught, mix, judge, quiet_days), at_least=target)
    for gold_items in (100, 200, 300):
        caught = rate(runs, _fall_caught, SKEWED, "noisy", 0, gold_items)
        yield Figure(f"the same with {gold_items} gold items, 90/10, noisy, after 0 days", caught)


def _traffic(rng: Generator, mix: Mix, shift: float = 0, lean: float = 0) -> list[int]:
    """A day's class counts: `shift` of the traffic, and `lean` of the verdicts, move to the second class."""
    second = mix.shares[1] + shift
    verdicts = _leaning(rng, mix.judge(rng, (rng.random(DAILY_VERDICTS) < second) * 1, 0.8), lean)
    return np.bincount(verdicts, minlength=2).tolist()


def _leaning(rng: Generator, verdicts: Integers, lean: float) -> Integers:
    return np.where(rng.random(len(verdicts)) < lean, 1, verdicts)


def _traffic_alarm(rng: Generator, mix: Mix, shift: float, days: int) -> bool:
    at_promotion = _traffic(rng, mix)
    return any(traffic_drift(at_promotion, _traffic(rng, mix, shift), look) for look in range(1, days + 1))


def _traffic_blamed(rng: Generator, mix: Mix, shift: float, lean: float) -> bool:
    history = _promoted_history(rng, mix, "noisy", np.full(2, 0.8))
    before, now = history.answers
    moves = AnchorMoves(before.tolist(), _leaning(rng, now, lean).tolist(), history.weights)
    return traffic_drift(_traffic(rng, mix), _traffic(rng, mix, shift, lean), 1, moves)


def _traffic_read_as_judge(rng: Generator, mix: Mix, days: int) -> bool:
    """Whether a shift in traffic alone ever reads `judge`, rather than `traffic` or `both`."""
    history = _promoted_history(rng, mix, "noisy", np.full(days + 1, 0.8))
    at_promotion = _traffic(rng, mix)
    return any(
        not traffic_drift(at_promotion, _traffic(rng, mix, shift=0.25), look) and history.has_drifted(look)
        for look in range(1, days + 1)
    )


def diagnoses(runs: int, days: int = 90) -> Iterator[Figure]:
    for mix in (BALANCED, SKEWED):
        steady = rate(runs, _traffic_alarm, mix, 0, days)
        yield Figure(f"steady traffic ever reads `traffic` in {days} looks, {mix.name}", steady, at_most=0.05)
        shifted = rate(runs, _traffic_alarm, mix, 0.25, 3)
        yield Figure(f"25-point traffic shift caught in 3 looks, {mix.name}", shifted, at_least=0.9)
        misread = rate(runs, _traffic_read_as_judge, mix, days)
        yield Figure(f"traffic shift alone ever reads `judge`, {mix.name}", misread, at_most=0.05)
        blamed = rate(runs, _traffic_blamed, mix, 0, 0.4)
        yield Figure(f"judge leaning to one class alone reads `both`, {mix.name}", blamed, at_most=0.1)
        both = rate(runs, _traffic_blamed, mix, 0.4, 0.4)
        yield Figure(f"leaning judge and 40-point traffic shift read `both`, {mix.name}", both)
