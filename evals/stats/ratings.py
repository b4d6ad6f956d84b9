"""What people and a judge said about the same items: the input of every figure about κ."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from evals.stats.tables import Floats, Integers

TAIL = 0.025
# Fewer cases say next to nothing about how cases differ.
MIN_INTERVAL_CASES = 10
# How far an item that the sample may have missed is taken to bring its whole case with it. At 0, twenty
# cases that all happened to go well would count as hundreds of independent items.
UNSEEN_CASE_SHARE = 0.5


@dataclass(frozen=True)
class Ratings:
    # Positions of classes, or the numbers themselves on a graded scale.
    gold: Floats
    judged: Floats
    is_graded: bool
    # How much of the traffic each item stands for. Only their proportions matter.
    weights: Floats
    # Items with the same number are not independent.
    cases: Integers

    @classmethod
    def of(
        cls,
        gold: ArrayLike,
        judged: ArrayLike,
        *,
        is_graded: bool = False,
        weights: ArrayLike | None = None,
        cases: Sequence[Hashable] | Integers | None = None,
    ) -> Self:
        by_people, by_judge = np.asarray(gold, dtype=np.float64), np.asarray(judged, dtype=np.float64)
        weighed = np.ones(len(by_people)) if weights is None else np.asarray(weights, dtype=np.float64)
        numbered = np.arange(len(by_people)) if cases is None else _numbered(cases)
        if not len(by_people) == len(by_judge) == len(weighed) == len(numbered):
            raise ValueError("Every item needs one gold value, verdict, weight and case.")
        return cls(by_people, by_judge, is_graded, weighed, numbered)

    def __len__(self) -> int:
        return len(self.gold)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(self.gold[rows], self.judged[rows], self.is_graded, self.weights[rows], self.cases[rows])

    @property
    def case_count(self) -> int:
        return len(np.unique(self.cases))

    def within_its_cases(self) -> Self:
        """A handful of cases says nothing about others, but their items still say how the judge does on these."""
        return replace(self, cases=np.arange(len(self))) if self.case_count < MIN_INTERVAL_CASES else self

    @property
    def disagreements(self) -> Floats:
        return disagreement(self.gold, self.judged, self.is_graded)


def disagreement(first: Floats, second: Floats, is_graded: bool) -> Floats:
    """The squared gap between two numbers. Two classes are 1 apart, or the same."""
    return np.square(first - second) if is_graded else (first != second).astype(np.float64)


def as_points(values: Floats, is_graded: bool) -> Floats:
    """A row for each value, such that the squared distance between two rows is their disagreement."""
    if is_graded:
        # Centred, or the squares of numbers such as years would swallow their differences.
        return (values - np.median(values))[:, None]
    return (values[:, None] == np.unique(values)) * np.sqrt(0.5)


def capped(weights: Floats, fewest: int) -> Floats:
    """The largest are cut until no item outweighs one in a plain sample of `fewest`.

    The first label on a flood of new traffic would otherwise decide a figure alone. A cut is a bias, though,
    so weights that are together as precise as that sample stay whole, unless one is twice too large.
    """
    if len(weights) <= fewest:
        return np.ones(len(weights))
    shares = weights / weights.sum()
    if np.square(shares).sum() <= 1 / fewest and shares.max() <= 2 / fewest:
        return weights / weights.max()
    largest_first = np.sort(weights)[::-1]
    # With the k largest cut to the cap, the rest add up to `fewest - k` caps.
    caps = largest_first[::-1].cumsum()[::-1][:fewest] / np.arange(fewest, 0, -1)
    weights = np.minimum(weights, caps.min())
    return weights / weights.max()


def design_effect(ratings: Ratings, values: Floats, unseen: float) -> float:
    """How many of these items tell the mean of `values` as well as one independent, equally weighted item.

    `unseen` is the sum of squared deviations that a prior adds, for what the sample may have missed.
    """
    items, weights = len(ratings), ratings.weights / ratings.weights.mean()
    case_size = float(np.square(np.bincount(ratings.cases, weights)).sum() / items)
    if np.isclose(case_size, 1):
        return 1.0
    deviations = values - np.average(values, weights=weights)
    if_independent = weights @ np.square(deviations) + unseen
    by_case = np.square(np.bincount(ratings.cases, weights * deviations)).sum()
    by_case += unseen * (1 + UNSEEN_CASE_SHARE * (case_size - 1))
    effect = max(1.0, by_case / if_independent) if if_independent else case_size
    return float(effect * _for_few(max(2, items / case_size)) / _for_few(items))


def _for_few(draws: float) -> float:
    """A variance that is read off few draws comes out too small, and is itself uncertain (Korn and Graubard)."""
    return float(draws / (draws - 1) * stdtrit(draws - 1, TAIL) ** 2)


def _numbered(cases: Sequence[Hashable] | Integers) -> Integers:
    if isinstance(cases, np.ndarray):
        return np.unique(cases, return_inverse=True)[1]
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(case, len(numbers)) for case in cases], dtype=np.int64)
