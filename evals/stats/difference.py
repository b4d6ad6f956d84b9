"""One system's score less another's, paired by case, with an interval that may be read after every label."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr

from evals.stats.correction import UNSEEN_ERRORS, Coverage
from evals.stats.grouping import Cells
from evals.stats.prediction import Design, Predictions
from evals.stats.scores import MIN_CASES, MIN_LABELS, Z_95, CaseSpread, Groups, Scores
from evals.stats.tables import Floats

Decision = Literal["pass", "fail", "undecided"]

# The chance of ever deciding wrongly, over all looks. No truth makes both decisions wrong, so each has all of it.
ERROR_RATE = 0.05
MOST_CASES = 10**9


class Pairing:
    """`groups` holds the baseline's calls, then the candidate's, on the same cases with the same weights.

    An answer that both gave cancels out, and needs no label. Each of the others is on the side that gave it more.
    """

    def __init__(self, groups: Groups) -> None:
        self.groups = groups
        self.signed = groups.weight * (2 * groups.group - 1)
        net = np.bincount(groups.item, self.signed)
        net[np.abs(net) < 1e-12] = 0
        self.sides = Cells.of((net > 0).astype(np.int64)[groups.item], groups.item, 2)
        self.stakes = np.abs(net[self.sides.member])
        self.case_count = int(groups.cases.sizes[0])
        self.cases = Cells.of(np.zeros_like(groups.group), groups.cases.of_row % self.case_count, 1)
        self.spread = CaseSpread(self.cases, groups.case_weight[: self.case_count])

    def by_judge(self, scores: Floats) -> Scores:
        each = self.groups.by_judge(scores)
        influence = np.diff(each.influence.reshape(2, -1), axis=0)[0]
        return Scores(
            np.diff(each.value),
            np.diff(each.centre),
            self.spread.variance(influence, np.ones(1)),
            np.zeros(1),
            each.below[1:] + each.above[:1],
            each.above[1:] + each.below[:1],
            influence,
        )

    def coverage(self, chances: Floats, design: Design) -> Coverage:
        return Coverage(self.sides, self.stakes, chances, design)

    def corrected(self, coverage: Coverage, predictions: Predictions) -> Scores:
        correction = coverage.correct(predictions)
        sums = self.cases.gather(self.signed * predictions.best[self.groups.item])
        influence = sums - self.groups.case_weight[: self.case_count] * sums.sum()
        case_variance = self.spread.variance(influence, np.ones(1)) + correction.scatter.sum()
        case_variance += self.spread.clustering(influence, self.sides, self.signed, self.stakes, correction)
        centre = (sums.sum() + np.diff(correction.shift)).clip(-1, 1)
        return Scores(
            centre,
            centre,
            case_variance,
            correction.variance.sum(keepdims=True),
            correction.below[1:] + correction.above[:1],
            correction.above[1:] + correction.below[:1],
            influence,
        )

    def outlook(self, difference: Scores, design: Design, predictions: Predictions) -> "Outlook":
        differing = np.flatnonzero(self.stakes)
        items, stakes = self.sides.member[differing], self.stakes[differing]
        is_labelled = design.is_labelled[items]
        errors = stakes * np.sqrt(predictions.variance(items))
        case_variance = float(difference.case_variance[0])
        at_first = stakes.sum() ** 2 / 4 * max(0, 1 / MIN_LABELS - 1 / max(len(items), 1))
        return Outlook(
            value=float(difference.centre[0]),
            z=repeated_looks_z(1 + at_first / case_variance),
            cases=self.case_count,
            case_variance=case_variance,
            least_case_variance=UNSEEN_ERRORS * float(self.spread.typical_weight[0]) ** 2,
            labelled=int(is_labelled.sum()),
            items=len(items),
            label_variance=float(difference.label_variance[0]),
            stake=float(stakes.sum()),
            error_sum=float(errors.sum()),
            error_squares=float(errors @ errors),
        )


def repeated_looks_z(growth: float) -> float:
    """The standard errors that an estimate ever strays by, to one side, while its precision grows this many times.

    The chance is that of a Brownian motion crossing a square-root boundary. Labels cannot remove the variance that
    comes from the cases, so the growth is bounded however many looks are taken.
    """
    z = np.arange(Z_95, 5, 0.005)
    chance = ndtr(-z) + z * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) * math.log(growth) / 2
    return float(z[np.argmax(chance <= ERROR_RATE)])


def decide(low: float, high: float, margin: float) -> Decision:
    return "pass" if low > -margin else "fail" if high < 0 else "undecided"


@dataclass(frozen=True)
class Outlook:
    """What it would take to decide, if the difference stays where it is."""

    value: float
    z: float
    cases: int
    case_variance: float
    least_case_variance: float
    # These are about the items on which the two systems differ.
    labelled: int
    items: int
    label_variance: float
    stake: float
    error_sum: float
    error_squares: float

    def labels_needed(self, margin: float) -> int | None:
        """None if the cases would leave it open with every item labelled."""
        room = (self._distance(margin) / self.z) ** 2 - self.case_variance
        unlabelled = self.items - self.labelled
        if room > 0:
            return bisect_left(range(unlabelled), True, lo=1, key=lambda more: self._variance_after(more) < room)
        # The labels may yet move the difference to where it can be decided.
        leeway = self.stake / 2 if self.labelled < MIN_LABELS else math.sqrt(self._variance_after(0))
        could_move = self._distance(margin) + leeway > self.z * math.sqrt(self.case_variance)
        return unlabelled if unlabelled and could_move else None

    def cases_needed(self, margin: float) -> int | None:
        """None if there is no margin and no difference."""
        if self.cases < MIN_CASES:
            return MIN_CASES - self.cases
        allowed = (self._distance(margin) / self.z) ** 2
        # With no difference seen, the allowance for unseen ones falls with the square of the cases.
        power = 0.5 if self.case_variance <= self.least_case_variance * (1 + 1e-6) else 1
        if self.case_variance > allowed * MOST_CASES / self.cases:
            return None
        return max(1, math.ceil(self.cases * ((self.case_variance / allowed) ** power - 1)))

    def _distance(self, margin: float) -> float:
        return max(self.value + margin, -self.value)

    def _variance_after(self, more: int) -> float:
        """As planned from the items' doubt, or as it stands now scaled down, whichever is more."""
        total = self.labelled + more
        left = 1 / total - 1 / self.items
        planned = self.error_sum**2 / total - self.error_squares
        unseen = 2 * UNSEEN_ERRORS * (self.stake * left) ** 2
        if not MIN_LABELS <= self.labelled < self.items:
            return max(planned, unseen)
        return max(planned, unseen, self.label_variance * left / (1 / self.labelled - 1 / self.items))
