"""A simulated figure and its target."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import default_rng

SEED = 1


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        limits = {">=": self.at_least, "<=": self.at_most}
        target = " ".join(f"{sign} {limit:g}" for sign, limit in limits.items() if limit is not None)
        return f"{self.name:<96} {self.value:6.3f}  {target:<8} {'' if self.met else 'MISSED'}".rstrip()


def rate(runs: int, trial: Callable[..., bool | None], *arguments: object) -> float:
    """The share of seeded runs in which `trial(rng, *arguments)` holds, leaving out those giving None."""
    rng = default_rng(SEED)
    outcomes = [trial(rng, *arguments) for _ in range(runs)]
    return float(np.mean([outcome for outcome in outcomes if outcome is not None]))
