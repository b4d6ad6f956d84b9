"""What is averaged: a scale's score, or the share of one label. The statistics see each on a range from 0 to 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from annotation.labels.gold import GoldItem, GoldSet
from eirel.values.documents import Document
from eirel.values.problems import Invalid
from evals.stats.scores import Z_95, Scores
from evals.stats.tables import Floats
from judges.definitions.scales import Scale

DIGITS = 12


class Figure(Document):
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Measure:
    of_label: Callable[[str], float]
    # An item counts as its gold class. Otherwise it counts as the mean of its people's labels.
    goes_by_class: bool
    least: float = 0
    span: float = 1

    def of_verdicts(self, labels: Sequence[str]) -> Floats:
        return np.array([self.of_label(label) if label else np.nan for label in labels], dtype=np.float64)

    def of_gold(self, item: GoldItem) -> float:
        if self.goes_by_class and item.majority:
            return self.of_label(item.majority)
        return fmean(map(self.of_label, item.votes.values()))

    def figures(self, scores: Scores) -> list[Figure | None]:
        return _figures(*(self.least + self.span * column for column in (scores.value, *scores.bounds())))

    def difference(self, scores: Scores, z: float = Z_95) -> Figure | None:
        return _figures(*(self.span * column for column in (scores.value, *scores.bounds(z, least=-1))))[0]


def _figures(*columns: Floats) -> list[Figure | None]:
    return [
        None if np.isnan(value) else {"value": value, "low": low, "high": high}
        for value, low, high in (np.column_stack(columns).round(DIGITS) + 0.0).tolist()
    ]


def score_on(scale: Scale) -> Measure | None:
    """None where nothing says which labels are good."""
    if scale.bounds:
        least, span = scale.bounds[0], (scale.bounds[1] - scale.bounds[0]) or 1
        return Measure(lambda label: (float(label) - least) / span, False, least, span)
    scores = {label: score for label in scale.labels if (score := scale.score_of(label)) is not None}
    return Measure(scores.__getitem__, True) if scores else None


def share_of_class(gold: GoldSet, name: str) -> Measure:
    position = gold.classes.index(name)
    return Measure(lambda label: float(gold.class_index.get(label) == position), True)


def measure_on(scale: Scale, label: str = "") -> Measure:
    if not label:
        if score := score_on(scale):
            return score
        raise Invalid(f"label: {scale.metric} has no score, so name one of its labels: {', '.join(scale.labels[:20])}")
    wanted = scale.read(label)
    if scale.is_graded or wanted in scale.merged:
        return Measure(lambda given: float(given == wanted), False)
    return Measure(lambda given: float(scale.class_of(given) == wanted), True)
