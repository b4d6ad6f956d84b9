"""Predicts what people would say of each item, from what the judges said. Every score here runs from 0 to 1.

A poor prediction only makes an interval wider: `correction` removes whatever bias it has.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evals.stats.tables import Floats, Integers

Flags = NDArray[np.bool_]

# Until about this many labels say otherwise, the judges are taken at their word.
PRIOR_LABELS = 15
# How much of that word is the subject's own, where other judges have spoken too.
OWN_SAY = 0.6
# People sometimes overrule even a prediction of 0 or 1.
LEAST_DOUBT = 0.04
# Judges seldom state a confidence below 0.75, so their doubts are stretched to weigh as much as a verdict.
DOUBT_SCALE = 4


@dataclass(frozen=True)
class Opinion:
    """One judge's view of each item."""

    # 0.5 where it gave no verdict.
    scores: Floats
    is_silent: Flags | None = None
    # One less its confidence, and 0 where it stated none.
    doubts: Floats | None = None


class Design:
    """Which items people have labelled."""

    def __init__(self, size: int, labelled: Integers, picked: Integers) -> None:
        """A label outside the sample is true of its own calls, and says nothing of the rest.

        An item that was picked for the sample and has no label is missing: people passed over it.
        """
        self.size, self.labelled = size, labelled
        self.is_labelled, self.is_picked = np.zeros((2, size), dtype=np.bool_)
        self.is_labelled[labelled] = self.is_picked[picked] = True


@dataclass(frozen=True)
class Predictions:
    """One entry for each item."""

    # For a sampled item, this is what all the other labels predict.
    expected: Floats
    # People's score where there is one, else the expected one.
    best: Floats
    own_verdict: Floats
    # The variance of a prediction's error, for each unit of doubt.
    dispersion: float

    def variance(self, items: Integers) -> Floats:
        return self.dispersion * _doubt(self.expected[items])


def predict(
    design: Design, gold: Floats, opinions: Sequence[Opinion], traits: Sequence[NDArray[Any]] = ()
) -> Predictions:
    """A ridge regression, from people's scores of the labelled items.

    The subject's own opinion comes first. `traits` are whatever else is known of each item.
    """
    columns, prior = _features(opinions, traits)
    size, is_sampled = design.size, design.is_picked[design.labelled]
    sampled, scores = design.labelled[is_sampled], gold[is_sampled]
    rows = np.column_stack([np.ones(len(sampled)), *(column[sampled] for column in columns)])
    # A rare trait is held to its prior as firmly as a common one.
    spreads = np.array([np.var(column[:: size // 5000 + 1]) if size else 0 for column in columns])
    penalty = np.diag(np.append(1, PRIOR_LABELS * spreads.clip(min=0.05)))
    inverse = np.linalg.inv(rows.T @ rows + penalty)
    weights = prior + inverse @ rows.T @ (scores - rows @ prior)

    expected, best = np.full(size, weights[0]), np.empty(size)
    for weight, column in zip(weights[1:], columns, strict=True):
        expected += np.multiply(column, weight, out=best)
    leverage = ((rows @ inverse) * rows).sum(axis=1)
    expected[sampled] = scores - (scores - expected[sampled]) / (1 - leverage)
    expected.clip(0, 1, out=expected)

    best[:] = expected
    best[design.labelled] = gold
    return Predictions(
        expected,
        best,
        columns[0],
        dispersion=(np.sum((scores - expected[sampled]) ** 2) + 1) / (_doubt(expected[sampled]).sum() + 1),
    )


def without_a_judge(design: Design, gold: Floats) -> Predictions:
    """Every item is expected to score the labels' mean."""
    expected = np.full(design.size, gold.mean())
    best = expected.copy()
    best[design.labelled] = gold
    return Predictions(expected, best, np.zeros(design.size), float(gold.var() / _doubt(expected[:1])[0]))


def _features(opinions: Sequence[Opinion], traits: Sequence[NDArray[Any]]) -> tuple[list[Floats], Floats]:
    """The columns, and the weights that they have before any label, after that of the constant."""
    columns: list[NDArray[Any]] = []
    prior = [0.5]
    for place, opinion in enumerate(opinions):
        say = 1 if len(opinions) == 1 else (1 - OWN_SAY) / (len(opinions) - 1) if place else OWN_SAY
        columns.append(lean := opinion.scores - 0.5)
        prior.append(say)
        if opinion.is_silent is not None:
            columns.append(opinion.is_silent)
            prior.append(0)
        if opinion.doubts is not None:
            columns.append(lean * opinion.doubts)
            columns[-1] *= DOUBT_SCALE
            prior.append(-say / DOUBT_SCALE)
    return [*columns, *traits], np.array(prior + [0] * len(traits))


def _doubt(expected: Floats) -> Floats:
    return expected * (1 - expected) + LEAST_DOUBT
