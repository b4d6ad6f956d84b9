"""What the labels say about the error of the predictions, in each group of calls.

Each sampled item stands for the unlabelled calls that its chance implies. Within a group, the errors are regressed
on the judge's verdict, so that a judge which is biased against one group is put right by that group's own labels.
"""

from dataclasses import dataclass

import numpy as np

from evals.stats.grouping import Cells, ratio, totals
from evals.stats.prediction import Design, Predictions
from evals.stats.tables import Floats, Integers

# Every variance allows for this many more errors than were seen, so that a run of luck cannot make it zero.
UNSEEN_ERRORS = 2
# A group's own slope counts for as much as the common one at about this many labels.
SLOPE_LABELS = 12
# An item is beyond the labels in hand if its own label would count for this many times the weightiest of them.
FAR_HEAVIER = 4
MOST_LEVERAGE = 0.75
LEAST_PICKS = 3


@dataclass(frozen=True)
class Correction:
    """One entry for each group, but for the last two."""

    # To add to the weighted sum of the best values.
    shift: Floats
    shift_variance: Floats
    # How far the unlabelled items' true scores scatter the sum, around their predictions.
    scatter: Floats
    # What the variance from labelling exceeds the squares of the errors that were seen by.
    guard: Floats
    # How far the items for which no label speaks could lower and raise the sum.
    below: Floats
    above: Floats
    # The cells that are sampled, and the error that each brings to the shift.
    cells: Integers
    errors: Floats

    @property
    def variance(self) -> Floats:
        """From which items were labelled."""
        return self.shift_variance + self.scatter + self.guard


class Coverage:
    """Which of each group's items the sample speaks for. It is the same whichever score is asked about."""

    def __init__(self, cells: Cells, weights: Floats, chances: Floats, design: Design) -> None:
        """The cells pair a group with an item, and have the `weights`. The `chances` are by item."""
        self.cells, self.weights, self.size = cells, weights, len(cells.sizes)
        unlabelled = weights * ~design.is_labelled[cells.member]
        chance = chances[cells.member]

        picked = np.flatnonzero(design.is_picked[cells.member])
        picked = picked[(chance[picked] > 0) & (weights[picked] > 0)]
        group, is_missing = cells.group[picked], ~design.is_labelled[cells.member[picked]]
        # A much-called item with a label stands for no more than the most-called one without.
        stake = np.minimum(weights[picked], cells.max(unlabelled)[group])
        heaviest = np.zeros(self.size)
        np.maximum.at(heaviest, group[~is_missing], (stake / chance[picked])[~is_missing])
        self.spoken_for = unlabelled * (unlabelled <= FAR_HEAVIER * heaviest[cells.group] * chance)
        self.spoken_for[picked] = 0
        stands_for = stake * (1 / chance[picked] - 1)
        stood_for = totals(group, stands_for, self.size)
        # Items that were sure to be picked say nothing of the others.
        has_sample = totals(group, stands_for * ~is_missing, self.size) > 0
        self.spoken_for *= has_sample[cells.group]
        self.inferred = cells.sum(self.spoken_for)
        shares = ratio(stands_for, stood_for[group])

        self.sampled, self.missing = picked[~is_missing], picked[is_missing]
        self.missing_shares = shares[is_missing] * self.inferred[group[is_missing]]
        self.shares = ratio(shares, totals(group, shares * ~is_missing, self.size)[group])[~is_missing]
        self.unknown = np.flatnonzero(unlabelled > self.spoken_for)
        beyond = self.unknown[(chance[self.unknown] == 0) | (heaviest == 0)[cells.group[self.unknown]]]
        self.unreached = totals(cells.group[beyond], weights[beyond], self.size)
        self.spoken_squares = cells.sum(self.spoken_for**2)

    def correct(self, predictions: Predictions) -> Correction:
        group, items, shares = self.cells.group[self.sampled], self.cells.member[self.sampled], self.shares

        def total(values: Floats) -> Floats:
            return totals(group, values, self.size)

        expected = predictions.expected[items]
        residuals = predictions.best[items] - expected
        verdicts = predictions.own_verdict[items]
        mean_residual, mean_verdict = total(shares * residuals), total(shares * verdicts)
        apart = verdicts - mean_verdict[group]
        spread = total(shares * apart**2)
        spread += (spread + 0.01) * SLOPE_LABELS * total(shares**2)
        gap = self.cells.sum(self.spoken_for * predictions.own_verdict[self.cells.member])
        gap -= self.inferred * mean_verdict
        pulls = shares * (self.inferred[group] + ratio(gap, spread)[group] * apart)

        slope = ratio(total(shares * apart * residuals), spread)
        leverage = (shares * (1 + ratio(apart**2, spread[group]))).clip(max=MOST_LEVERAGE)
        left = (residuals - mean_residual[group] - slope[group] * apart) / np.sqrt(1 - leverage)
        errors = pulls * left
        seen = total(errors**2)
        typical_pull = ratio(total(pulls**2), self.inferred)
        # No error can be greater than the way to the far end of the scale.
        farthest = total(shares * np.maximum(expected, 1 - expected) ** 2)
        shift_variance = guarded(seen, total(errors**4), typical_pull**2 * farthest)
        # Where the labels have happened to be easy, the other groups' labels know better.
        shift_variance = np.maximum(
            shift_variance, (shift_variance + total(pulls**2 * predictions.variance(items))) / 2
        )
        scatter = self.spoken_squares * ratio(shift_variance, total(pulls**2))
        below, above, missing_variance = self._unknowns(predictions, mean_residual)
        return Correction(
            total(pulls * residuals),
            seen,
            scatter,
            shift_variance - seen + missing_variance,
            below,
            above,
            self.sampled,
            errors,
        )

    def _unknowns(self, predictions: Predictions, mean_residual: Floats) -> tuple[Floats, Floats, Floats]:
        """A missing item may have been passed over for what it is, and so may all those that it stands for."""
        cells = np.concatenate([self.unknown, self.missing])
        weights = np.concatenate([self.weights[self.unknown], self.missing_shares])
        group, assumed = self.cells.group[cells], predictions.expected[self.cells.member[cells]]
        stood_for = slice(len(self.unknown), None)
        assumed[stood_for] = (assumed + mean_residual[group])[stood_for].clip(0, 1)
        worst = weights * np.maximum(assumed, 1 - assumed)
        return (
            totals(group, weights * assumed, self.size),
            totals(group, weights * (1 - assumed), self.size),
            totals(group[stood_for], worst[stood_for] ** 2, self.size),
        )


def as_drawn(chances: Floats, batches: Integers, design: Design) -> Floats:
    """Scales the odds in each batch of items so that they foretell as many picks as there were.

    The queue stops at a count, so its threshold falls by luck, and that luck would set one batch against another.
    """
    size, is_left = int(batches.max(initial=0)) + 1, ~(design.is_labelled | design.is_picked)
    seen = totals(batches[design.is_picked], 1 - chances[design.is_picked], size)
    foretold = totals(batches, chances * is_left, size)
    scaled = chances * np.where(np.minimum(seen, foretold) >= LEAST_PICKS, ratio(seen, foretold), 1)[batches]
    return scaled / (scaled + 1 - chances)


def guarded(squares: Floats, fourth_powers: Floats, greatest_square: Floats) -> Floats:
    """A sum of squared errors, with more of the size that dominates it, and at least the unseen ones at full size."""
    return np.maximum(squares + UNSEEN_ERRORS * ratio(fourth_powers, squares), UNSEEN_ERRORS * greatest_square)
