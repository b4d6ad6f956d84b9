"""Sets groups against each other on equal terms: the same cases, with the same weights."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from evals.stats.grouping import Cells, totals
from evals.stats.prediction import Flags
from evals.stats.scores import MIN_CASES, Groups, Scores
from evals.stats.tables import Floats, Integers

# A candidate can be ranked though it lacks this share of the field's cases. They count against its certainty.
MOST_UNANSWERED = 0.1


@dataclass(frozen=True)
class Field:
    """The cases that most candidates answered."""

    # By call: it counts towards its candidate's score.
    counts: Flags | None
    weight: Floats | None
    # By candidate. One that is not comparable is scored on its own cases.
    is_comparable: Flags
    unanswered: Floats
    case_count: int


def field_of(cases: Cells, most_unanswered: float = MOST_UNANSWERED) -> Field:
    """The cells pair a candidate with a case.

    A case weighs as much as the fewest calls that any candidate made on it, so repeating an easy one earns nothing.
    """
    size = int(cases.member.max(initial=0)) + 1
    has_say = cases.sizes >= min(MIN_CASES, cases.sizes.max(initial=0))
    in_field = 2 * totals(cases.member, has_say[cases.group].astype(np.float64), size) > has_say.sum()
    is_shared = in_field[cases.member]
    answered, case_count = cases.sum(is_shared.astype(np.float64)), int(in_field.sum())
    is_comparable = (answered >= (1 - most_unanswered) * case_count) & (answered >= np.minimum(MIN_CASES, cases.sizes))
    is_comparable &= answered > 0
    is_even = is_shared & is_comparable[cases.group]
    calls, case_weight = cases.gather(), in_field.astype(np.float64)
    weight = None
    if len(cases.of_row) > len(calls):
        fewest = np.full(size, np.inf)
        np.minimum.at(fewest, cases.member[is_even], calls[is_even])
        case_weight = np.where(np.isfinite(fewest), fewest, 0)
        weight = np.where(is_even, fewest[cases.member] / calls, 1)[cases.of_row]
    unanswered = (1 - cases.sum(case_weight[cases.member]) / max(case_weight.sum(), 1)) * is_comparable
    counts = is_shared | ~is_comparable[cases.group]
    return Field(None if counts.all() else counts[cases.of_row], weight, is_comparable, unanswered, case_count)


def places(groups: Groups, scores: Scores, is_known: Flags, unanswered: Floats) -> tuple[Integers, Integers]:
    """The best and the worst place that each group could hold, at 95%. One that is not known could be anywhere."""
    known = np.flatnonzero(is_known & np.isfinite(scores.case_variance))
    best, worst = np.ones(groups.size, dtype=np.int64), np.full(groups.size, groups.size)
    if len(known) < 2:
        return best, worst
    # A hard case is hard for both, so pairing takes its part out of their difference.
    by_case = _by_case(groups.cases, scores.influence, known)
    # Shared labels would take out more, so leaving them out is on the safe side.
    variance = (scores.case_variance + scores.label_variance)[known]
    spread = np.sqrt((variance[:, None] + variance - 2 * (by_case @ by_case.T)).clip(min=0))
    low = ((scores.centre - scores.below) * (1 - unanswered))[known]
    high = ((scores.centre + scores.above) * (1 - unanswered) + unanswered)[known]
    # Each group's 5% is shared among its comparisons.
    beats = low[:, None] - high > ndtri(1 - 0.025 / (len(known) - 1)) * spread
    best[known] += beats.sum(axis=0)
    worst[known] -= beats.sum(axis=1)
    return best, worst


def _by_case(cases: Cells, by_cell: Floats, rows: Integers) -> Floats:
    spans = [slice(cases.starts[row], cases.starts[row + 1]) for row in rows]
    is_used = np.zeros(int(cases.member.max()) + 1, dtype=np.bool_)
    for span in spans:
        is_used[cases.member[span]] = True
    column = np.cumsum(is_used) - 1
    table = np.zeros((len(rows), column[-1] + 1))
    for row, span in enumerate(spans):
        table[row, column[cases.member[span]]] = by_cell[span]
    return table
