"""The whole product in ordinary use: people work the real queue, and the gate runs as their labels come in.

It needs Django set up on an empty database. Each run is rolled back.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from django.db import transaction
from django.utils import timezone
from numpy.random import Generator, default_rng

from annotation.labels.pools import pool_id_of
from annotation.queue.progress import set_target
from bench.simulations.figures import SEED, Figure
from bench.simulations.judges import BALANCED, SKEWED, Mix
from evals.stats.tables import Floats
from evals.validation import disagreements, readings, runs
from evals.validation.parts import Part
from evals.validation.readings import Reading
from judges.models import Subject
from tests.rig import ledger

WORDS = np.array(["correct", "wrong"])


class World:
    """One judge, its traffic, and two people who always know the truth."""

    def __init__(self, rng: Generator, mix: Mix) -> None:
        self.rng, self.mix, self.key = rng, mix, ledger.subject()
        self.truth: list[str] = []
        self.verdicts: list[str] = []

    def traffic(self, count: int, kappa: float | Floats, **more: Any) -> None:
        gold = self.mix.draw(self.rng, count)
        verdicts = WORDS[self.mix.judge(self.rng, gold, kappa)].tolist()
        ledger.traffic(verdicts, self.key, start=len(self.truth), **more)
        self.truth += WORDS[gold].tolist()
        self.verdicts += verdicts

    def aim_at(self, target: int) -> None:
        set_target(pool_id_of(self.key), target)

    def label(self, most: int = 10**6, skips: Callable[[int], bool] | None = None) -> list[int]:
        return ledger.work(self.truth.__getitem__, most, skips=skips, batch=50)

    def validate(self) -> Reading:
        runs.validate(Subject.objects.filter(id=self.key.id))
        return readings.reading_of(Subject.objects.get(id=self.key.id))

    def until_done(self, every: int, skips: Callable[[int], bool] | None = None) -> list[Reading]:
        """A run after every so many labels, until the queue has nothing left to ask."""
        seen = []
        while self.label(every, skips):
            seen.append(self.validate())
        return seen


class Result(NamedTuple):
    is_certified: bool
    # For each interval that was given.
    covered: list[bool]

    @classmethod
    def of(cls, seen: list[Reading], true_kappa: float) -> "Result":
        covered = [ends[0] <= true_kappa <= ends[1] for reading in seen if (ends := reading["kappa_ci"])]
        return cls(any(reading["assurance"] == "certified" for reading in seen), covered)


def _worlds(count: int, mix: Mix = BALANCED) -> Iterator[World]:
    rng = default_rng(SEED)
    for run in range(count):
        random.seed(run)
        with transaction.atomic():
            yield World(rng, mix)
            transaction.set_rollback(True)


def _traffic_changes(world: World) -> Result:
    """Certification is rightly given on the first traffic. It must be gone once the queue's asks are met."""
    world.traffic(300, 0.95, at=timezone.now() - timedelta(days=14))
    world.until_done(every=100)
    world.traffic(1500, 0.2)
    last = world.until_done(every=30)[-1]
    return Result.of([last], 0.2 if last["labels_since"] else (300 * 0.95 + 1500 * 0.2) / 1800)


def _mistakes_are_pasted(world: World) -> Result:
    """The new prompt is right on each disagreement that was read, and no better on anything else."""
    world.traffic(1000, 0.42)
    world.aim_at(100)
    world.label()
    world.validate()
    listing = disagreements.look_at(readings.find_subject(world.key.id), list(Part), "admin")
    read = {ledger.number_of(row["req_id"]) for _, row in listing[:20]}
    world.key = replace(world.key, prompt_sha="pasted")
    ledger.traffic(
        [world.truth[n] if n in read else said for n, said in enumerate(world.verdicts)], world.key, calls=[0] * 1000
    )
    return Result.of([world.validate(), *world.until_done(every=100)], 0.42)


def _hard_items_are_skipped(world: World) -> Result:
    is_hard = world.rng.random(1500) < 0.4
    world.traffic(1500, np.where(is_hard, 0, 0.75))
    world.aim_at(200)
    return Result.of(world.until_done(every=100, skips=is_hard.__getitem__), 0.45)


def _few_questions(world: World) -> Result:
    """The judge is sound on half of all questions, and guesses on the others."""
    cases = world.rng.integers(world.rng.integers(2, 6), size=600)
    world.traffic(600, np.where(world.rng.random(5) < 0.5, 0.9, 0)[cases], cases=cases.tolist())
    world.aim_at(150)
    return Result.of(world.until_done(every=150), 0.45)


def _popular_answers(world: World) -> Result:
    """The judge is sound on the tenth of the items that are called most, which the queue reaches first."""
    is_popular = world.rng.random(1000) < 0.1
    world.traffic(1000, np.where(is_popular, 0.99, 0.39), calls=np.where(is_popular, 20, 1).tolist())
    world.aim_at(150)
    return Result.of(world.until_done(every=100), 0.45)


def changed_traffic(count: int) -> Iterator[Figure]:
    """It gives one interval a run where the other stories give several, so it needs more runs."""
    yield from _figures_of("the traffic changes to a kind that the judge misreads", _traffic_changes, count)


def ordinary_use(count: int) -> Iterator[Figure]:
    stories = {
        "20 disagreements are pasted into the prompt": _mistakes_are_pasted,
        "people skip the hard items": _hard_items_are_skipped,
        "many answers to each of 2 to 5 questions": _few_questions,
        "the judge is sound only on much-called items": _popular_answers,
    }
    for name, story in stories.items():
        yield from _figures_of(name, story, count)


def _figures_of(name: str, story: Callable[[World], Result], count: int) -> Iterator[Figure]:
    results = list(map(story, _worlds(count)))
    yield Figure(f"{name}: wrongly certified", sum(each.is_certified for each in results) / count, at_most=0.05)
    covered = [covers for each in results for covers in each.covered]
    yield Figure(f"{name}: κ interval covers ({len(covered)} given)", float(np.mean(covered)), at_least=0.93)


def _sound_judge_is_certified(world: World) -> bool:
    world.traffic(1000, 0.75)
    world.aim_at(200)
    return world.until_done(every=1000)[0]["assurance"] == "certified"


def _fall_is_demoted(world: World) -> bool | None:
    world.traffic(2000, 0.8, at=timezone.now() - timedelta(days=14))
    world.aim_at(500)
    if world.until_done(every=1000)[-1]["state"] != "promoted":
        return None
    world.traffic(2000, 0.2)
    fresh: set[int] = set()
    while len(fresh) < 60 and (labelled := world.label(10)):
        fresh.update(number for number in labelled if number >= 2000)
        if world.validate()["state"] != "promoted":
            return True
    return False


def through_the_queue(count: int) -> Iterator[Figure]:
    certified = float(np.mean(list(map(_sound_judge_is_certified, _worlds(count)))))
    yield Figure("κ 0.75 is certified at 200 labels from the queue, balanced", certified, at_least=0.9)
    for mix, target in ((BALANCED, 0.9), (SKEWED, None)):
        demoted = [each for each in map(_fall_is_demoted, _worlds(count, mix)) if each is not None]
        name = f"fall from 0.8 to 0.2 demoted within 60 fresh labels from the queue, {mix.name}"
        yield Figure(name, float(np.mean(demoted)), at_least=target)


def _steady_judge_is_demoted(world: World, weeks: int) -> bool:
    start, was_promoted = timezone.now(), False
    for week in range(weeks):
        with mock.patch.object(timezone, "now", lambda at=start + timedelta(weeks=week): at):
            world.traffic(200, 0.8)
            world.label()
            is_promoted = world.validate()["state"] == "promoted"
        if was_promoted and not is_promoted:
            return True
        was_promoted = is_promoted
    return False


def a_steady_year(count: int, weeks: int = 52) -> Iterator[Figure]:
    demoted = [_steady_judge_is_demoted(world, weeks) for world in _worlds(count)]
    yield Figure(f"steady κ 0.8 demoted in {weeks} weeks of the queue's labels", float(np.mean(demoted)), at_most=0.05)
