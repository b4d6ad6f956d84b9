"""The mean score of each group of calls, with a 95% interval that allows for its cases and its labels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evals.stats.correction import Correction, Coverage, guarded
from evals.stats.grouping import Cells, ratio, totals
from evals.stats.prediction import Design, Predictions
from evals.stats.tables import Floats, Integers

Z_95 = 1.96
# Fewer cases cannot show how much cases differ.
MIN_CASES = 20
# Fewer labelled calls say too little about the judge's bias to correct it.
MIN_LABELS = 10


@dataclass(frozen=True)
class Scores:
    """One entry for each group, but for the last. The value is NaN where there is nothing to go by."""

    value: Floats
    centre: Floats
    # Infinite with too few cases.
    case_variance: Floats
    label_variance: Floats
    # How far what nobody has vouched for could move it.
    below: Floats
    above: Floats
    # For each pair of a group and a case, how far that case moves the group's score.
    influence: Floats

    def bounds(self, z: float = Z_95, least: float = 0) -> tuple[Floats, Floats]:
        reach = z * np.sqrt(self.case_variance + self.label_variance)
        low, high = self.centre - self.below - reach, self.centre + self.above + reach
        return np.minimum(low, self.value).clip(least, 1), np.maximum(high, self.value).clip(least, 1)

    def opposite(self) -> "Scores":
        """Those of one less the score."""
        return replace(self, value=1 - self.value, centre=1 - self.centre, below=self.above, above=self.below)


class Groups:
    """Calls, sorted into groups such as candidates or weeks. A call's weight is 1 unless it is given."""

    def __init__(self, cases: Cells, item: Integers, weight: Floats | None = None) -> None:
        """The cells pair a group with a case."""
        group, size = cases.group[cases.of_row], len(cases.sizes)
        self.group, self.size, self.item, self.cases = group, size, item, cases
        in_case = self.cases.gather(weight)
        scale = ratio(np.ones(size), self.cases.sum(in_case))
        self.weight = scale[group] if weight is None else weight * scale[group]
        self.case_weight = in_case * scale[self.cases.group]
        self.spread = CaseSpread(self.cases, self.case_weight)

    @cached_property
    def items(self) -> Cells:
        return Cells.of(self.group, self.item, self.size)

    @cached_property
    def item_weight(self) -> Floats:
        return self.items.gather(self.weight)

    def coverage(self, chances: Floats, design: Design) -> Coverage:
        return Coverage(self.items, self.item_weight, chances, design)

    def by_judge(self, scores: Floats) -> Scores:
        """From each call's score, NaN for an abstention. The interval holds whatever those calls deserve."""
        silent = np.flatnonzero(np.isnan(scores))
        unsaid = totals(self.group[silent], self.weight[silent], self.size)
        weighted = self.weight * scores
        weighted[silent] = 0
        sums = self.cases.gather(weighted)
        has_verdict = unsaid < 1 - 1e-9
        value = ratio(self.cases.sum(sums), (1 - unsaid) * has_verdict).clip(0, 1) * has_verdict
        np.add.at(sums, self.cases.of_row[silent], self.weight[silent] * value[self.group[silent]])
        influence = sums - self.case_weight * value[self.cases.group]
        variance = self.spread.variance(influence, np.maximum(value, 1 - value))
        return Scores(
            np.where(has_verdict & (self.cases.sizes > 0), value, np.nan),
            value,
            variance,
            np.zeros(self.size),
            unsaid * value,
            unsaid * (1 - value),
            influence,
        )

    def corrected(self, coverage: Coverage, predictions: Predictions, shared: Floats | None = None) -> Scores:
        """`shared` is the share of each group's calls whose answer was also given outside the group."""
        correction = coverage.correct(predictions)
        sums = self.cases.gather(self.weight * predictions.best[self.item])
        predicted = self.cases.sum(sums)
        centre = (predicted + correction.shift).clip(0, 1)
        influence = sums - self.case_weight * predicted[self.cases.group]
        case_variance = self.spread.variance(influence, np.maximum(centre, 1 - centre)) + correction.scatter
        case_variance += self.spread.clustering(influence, self.items, self.weight, self.item_weight, correction)
        scores = Scores(
            centre, centre, case_variance, correction.variance, correction.below, correction.above, influence
        )
        if shared is None:
            return scores
        # Groups that give the same answers meet much the same bias, so a shift within its own noise is partly noise.
        # Only the value borrows from the others in this way: the interval stays where the group's own labels put it.
        noise = correction.shift_variance + correction.guard
        doubted = shared * ratio(noise, noise + np.maximum(noise, correction.shift**2))
        return replace(scores, value=(predicted + (1 - doubted) * correction.shift).clip(0, 1))


class CaseSpread:
    """The variance that comes from which cases there are. The cells pair a group with a case."""

    def __init__(self, cases: Cells, weights: Floats) -> None:
        self.cases = cases
        # A heavy case pulls the mean towards itself, which hides how far off it is.
        self.inflation = 1 / np.maximum(1 - weights, 1e-3)
        self.typical_weight = cases.sum(weights**2)

    def variance(self, influence: Floats, farthest: Floats) -> Floats:
        """`farthest` is how far from the mean an unseen case could lie."""
        squares = influence**2 * self.inflation
        variance = guarded(self.cases.sum(squares), self.cases.sum(squares**2), (self.typical_weight * farthest) ** 2)
        return np.where(self.cases.sizes < MIN_CASES, np.inf, variance)

    def clustering(
        self, influence: Floats, items: Cells, weight: Floats, item_weight: Floats, correction: Correction
    ) -> Floats:
        """What is added where the judge errs alike on the items of one case. `weight` is by call."""
        error_rate = np.zeros(len(item_weight))
        error_rate[correction.cells] = correction.errors / item_weight[correction.cells]
        calls = np.flatnonzero((error_rate != 0)[items.of_row])
        cells, places = np.unique(self.cases.of_row[calls], return_inverse=True)
        errors = totals(places, error_rate[items.of_row[calls]] * weight[calls], len(cells))
        together = errors * (errors + 2 * influence[cells]) * self.inflation[cells]
        size = len(self.typical_weight)
        apart = correction.shift_variance + 2 * correction.scatter
        # A difference is one group, with a correction for each of its sides.
        return (totals(self.cases.group[cells], together, size) - (apart.sum() if size == 1 else apart)).clip(min=0)
