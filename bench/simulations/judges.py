"""Traffic and judges whose true κ is known."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evals.stats.ratings import Ratings
from evals.stats.tables import Floats, Integers

KAPPA_FLOOR = 0.5


@dataclass(frozen=True)
class Mix:
    """How the gold values are spread: over classes, or over the points of a graded scale."""

    name: str
    shares: tuple[float, ...]
    is_graded: bool = False
    # A judge that misses by a little on every item, in free numbers, rather than by a lot on a few.
    is_blurred: bool = False

    def draw(self, rng: Generator, size: int | tuple[int, ...]) -> Integers:
        return rng.choice(len(self.shares), size=size, p=self.shares)

    def judge(self, rng: Generator, gold: Integers, kappa: float | Floats) -> np.ndarray:
        """A judge that knows the answer with chance `kappa` and otherwise guesses: its true κ is `kappa`."""
        if not self.is_blurred:
            return np.where(rng.random(gold.shape) < kappa, gold, self.draw(rng, gold.shape))
        points = np.arange(len(self.shares))
        mean = points @ self.shares
        noise = np.sqrt(np.square(points - mean) @ self.shares * (1 - np.square(kappa)))
        return mean + kappa * (gold - mean) + noise * rng.standard_normal(gold.shape)

    def ratings(self, rng: Generator, kappa: float | Floats, labels: int) -> Ratings:
        gold = self.draw(rng, labels)
        return Ratings.of(gold, self.judge(rng, gold, kappa), is_graded=self.is_graded)

    def clustered(self, rng: Generator, kappa: float, cases: int, size: int, alike: float) -> Ratings:
        """An item repeats its case's gold value and verdict with chance `alike`, or else is drawn by itself."""
        of_case, own = self.ratings(rng, kappa, cases), self.ratings(rng, kappa, cases * size)
        case, repeats = np.arange(cases).repeat(size), rng.random(cases * size) < alike
        gold = np.where(repeats, of_case.gold[case], own.gold)
        return Ratings.of(
            gold, np.where(repeats, of_case.judged[case], own.judged), is_graded=self.is_graded, cases=case
        )


BALANCED = Mix("balanced", (0.5, 0.5))
SKEWED = Mix("90/10", (0.9, 0.1))
FOUR_CLASSES = Mix("four classes", (0.5, 0.3, 0.15, 0.05))
GRADED = Mix("1 to 5", (0.1, 0.2, 0.3, 0.25, 0.15), is_graded=True)
TOP_HEAVY = Mix("1 to 5, mostly 5", (0.04, 0.04, 0.04, 0.08, 0.8), is_graded=True)
BLURRED = Mix("free numbers", GRADED.shares, is_graded=True, is_blurred=True)
MIXES = (BALANCED, SKEWED, GRADED)
ALL_MIXES = (BALANCED, SKEWED, FOUR_CLASSES, GRADED, TOP_HEAVY, BLURRED)
