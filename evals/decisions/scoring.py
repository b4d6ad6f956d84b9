"""The judge's and the corrected score of each group of a subject's calls, and why one is withheld."""

from functools import cached_property
from typing import Any, Literal, NotRequired

import numpy as np

from eirel.values.documents import Document
from evals.decisions.measures import Figure, Measure
from evals.decisions.study import Study
from evals.stats.correction import Coverage
from evals.stats.prediction import without_a_judge
from evals.stats.scores import MIN_CASES, MIN_LABELS, Groups, Scores
from evals.stats.tables import Floats

RefusalCode = Literal["needs_fresh_labels", "too_few_labels", "too_few_cases", "different_cases", "judges_word"]

MOST_UNREACHED = 0.1
REASONS: dict[RefusalCode, str] = {
    "needs_fresh_labels": "Over a tenth of the calls are beyond any label's reach. Label some, once all are judged.",
    "too_few_labels": f"Fewer than {MIN_LABELS} calls are labelled, which says too little about the judge's bias.",
    "too_few_cases": f"Fewer than {MIN_CASES} cases cannot show how much cases differ. Run more, or check `case`.",
    "different_cases": "The candidates answered different cases, so their scores cannot be set against each other.",
    "judges_word": "People do not label a composite, so this is the judges' word, with whatever bias they have.",
}


class Refusable(Document):
    refusal_code: NotRequired[RefusalCode]
    """Present where a figure is withheld, or cannot be compared."""
    refusal: NotRequired[str]
    """The same, for people."""


class GroupScore(Refusable):
    calls: int
    cases: int
    """With fewer than 20, each interval is the whole scale."""
    labelled_n: int
    """The calls whose content people have labelled."""
    abstained_n: int
    """The calls with no verdict. `corrected` counts them, and the interval of `judge` allows for any score."""
    judge: Figure | None
    """By the judge alone, with whatever bias it has."""
    corrected: Figure | None
    """With the bias that people's labels show taken out."""


def refusal(code: RefusalCode | None) -> Refusable:
    return {"refusal_code": code, "refusal": REASONS[code]} if code else {}


def why_uncorrected(unreached: float, labelled: float) -> RefusalCode | None:
    if unreached > MOST_UNREACHED + 1e-9:
        return "needs_fresh_labels"
    return "too_few_labels" if labelled < MIN_LABELS else None


class Scoring:
    """`rows` picks the study's calls that the groups are made of."""

    def __init__(self, study: Study, rows: Any, groups: Groups) -> None:
        self.study, self.rows, self.groups = study, rows, groups
        self.label = study.traffic.label[rows]
        self.is_labelled = study.design.is_labelled[groups.item]
        self.is_abstention = np.array([not label for label in study.traffic.labels])[self.label]
        self.calls = groups.cases.sum(groups.cases.gather()).astype(np.int64).tolist()
        self.labelled, self.abstained = (
            np.bincount(groups.group[flags], minlength=groups.size).tolist()
            for flags in (self.is_labelled, self.is_abstention)
        )

    @cached_property
    def coverage(self) -> Coverage:
        return self.groups.coverage(self.study.chances, self.study.design)

    @cached_property
    def refusals(self) -> list[RefusalCode | None]:
        return list(map(why_uncorrected, self.coverage.unreached, self.labelled))

    def by_judge(self, measure: Measure) -> Scores:
        return self.groups.by_judge(measure.of_verdicts(self.study.traffic.labels)[self.label])

    def by_people(self, measure: Measure) -> Scores:
        return self.groups.corrected(self.coverage, without_a_judge(self.study.design, self.study.gold_scores(measure)))

    def corrected(self, measure: Measure) -> Scores:
        return self.groups.corrected(self.coverage, self.study.predictions(measure), self._shared)

    @cached_property
    def _shared(self) -> Floats | None:
        if self.study.size == len(self.study.item):
            return None
        items = self.groups.items
        is_shared = self.study.contents.calls[items.member] > items.gather()
        return items.sum(self.groups.item_weight * is_shared)

    def documents(self, measure: Measure, by_judge: Scores, corrected: Scores) -> list[GroupScore]:
        judge, figures = measure.figures(by_judge), measure.figures(corrected)
        return [
            {
                "calls": self.calls[group],
                "cases": cases,
                "labelled_n": self.labelled[group],
                "abstained_n": self.abstained[group],
                "judge": judge[group],
                "corrected": None if self.refusals[group] else figures[group],
                **refusal(self.refusals[group]),
            }
            for group, cases in enumerate(self.groups.cases.sizes.tolist())
        ]
