"""Whether a candidate is worse than a baseline, and what it would take to know."""

import math
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from eirel.values.documents import Document
from eirel.values.formats import counted
from eirel.values.inputs import Name
from eirel.values.problems import Invalid
from evals.decisions.measures import Figure, measure_on
from evals.decisions.scoring import Refusable, RefusalCode, Scoring, refusal, why_uncorrected
from evals.decisions.study import Scope, Study
from evals.stats.difference import Decision, Pairing, decide
from evals.stats.grouping import Cells
from evals.stats.scores import MIN_CASES, MIN_LABELS, Groups
from evals.stats.standings import field_of
from evals.validation.records import SubjectRef, subject_ref

DEFAULT_MARGIN = 0.02
MARGIN_STEPS = 10_000


class VersusQuery(Scope):
    baseline: Annotated[Name, Field(min_length=1, description="The system in use.", examples=["v1"])]
    candidate: Annotated[Name, Field(min_length=1, description="The one that would replace it.", examples=["v2"])]
    margin: Annotated[float, Field(ge=0)] | None = None
    """How much worse still passes, in the score's own units. By default, 2% of the scale."""


class Side(Document):
    calls: int
    """On the cases that both answered."""
    labelled_n: int
    abstained_n: int
    cases_left_out: int
    """The cases that only it answered."""


class Versus(Refusable):
    subject: SubjectRef
    baseline: str
    candidate: str
    decision: Decision
    """`pass` if `difference` lies above minus the margin, otherwise `fail` if it lies below 0."""
    difference: Figure | None
    """Candidate less baseline, corrected and paired by case. Its interval may be read after every label."""
    judge_difference: Figure | None
    """By the judge alone. It decides nothing."""
    margin: float
    smallest_margin: float | None
    """The least margin that would pass now."""
    labels_needed: int | None
    """About how many more would settle it, once asked for. 0 if it is settled, and null if none could."""
    cases_needed: int | None
    """Where labels cannot settle it, about how many more cases to run through both systems."""
    cases: int
    """Those that both answered. Only these count."""
    sides: dict[str, Side]
    """Under `baseline` and `candidate`."""


class Duel:
    def __init__(self, study: Study, asked: VersusQuery) -> None:
        self.study, self.asked, self.measure = study, asked, measure_on(study.scale, asked.label)
        self.margin = DEFAULT_MARGIN if asked.margin is None else asked.margin / self.measure.span
        if self.margin >= 1:
            raise Invalid(f"margin: must be less than the whole scale, which spans {self.measure.span:g}")
        is_baseline, is_candidate = study.calls_by(asked.baseline, "baseline"), study.calls_by(asked.candidate)
        if (is_baseline & is_candidate).any():
            raise Invalid("candidate: must differ from the baseline")
        rows = np.flatnonzero((is_baseline | is_candidate) & study.calls_in(asked, with_gaps=True))
        side, case = is_candidate[rows].astype(np.int64), study.traffic.case[rows]
        answered = Cells.of(side, case, 2)
        is_shared = (np.bincount(answered.member) == 2)[case]
        self.rows, cases = rows[is_shared], Cells.of(side[is_shared], case[is_shared], 2)
        self.case_count, self.left_out = int(cases.sizes[0]), (answered.sizes - cases.sizes).tolist()
        self.groups = Groups(cases, study.item[self.rows], field_of(cases).weight)
        self.scoring = Scoring(study, self.rows, self.groups)

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(self.groups)

    def document(self) -> Versus:
        scoring = self.scoring
        document: Versus = {
            "subject": subject_ref(self.study.subject),
            "baseline": self.asked.baseline,
            "candidate": self.asked.candidate,
            "decision": "undecided",
            "difference": None,
            "judge_difference": None,
            "margin": self.margin * self.measure.span if self.asked.margin is None else self.asked.margin,
            "smallest_margin": None,
            "labels_needed": None,
            "cases_needed": MIN_CASES - self.case_count,
            "cases": self.case_count,
            "sides": {
                name: {
                    "calls": scoring.calls[side],
                    "labelled_n": scoring.labelled[side],
                    "abstained_n": scoring.abstained[side],
                    "cases_left_out": self.left_out[side],
                }
                for side, name in enumerate(("baseline", "candidate"))
            },
        }
        code = self._measure(document) if self.case_count else None
        if self.case_count < MIN_CASES:
            code = "different_cases" if any(self.left_out) else "too_few_cases"
        document.update(refusal(code))
        return document

    def _measure(self, document: Versus) -> RefusalCode | None:
        study, measure, pairing = self.study, self.measure, self.pairing
        verdicts = measure.of_verdicts(study.traffic.labels)[self.scoring.label]
        document["judge_difference"] = measure.difference(pairing.by_judge(verdicts))
        predictions, coverage = study.predictions(measure), pairing.coverage(study.chances, study.design)
        difference = pairing.corrected(coverage, predictions)
        outlook = pairing.outlook(difference, study.design, predictions)
        if not (code := why_uncorrected(coverage.unreached.max(), min(self.scoring.labelled))):
            document["difference"] = measure.difference(difference, outlook.z)
        if self.case_count < MIN_CASES:
            return code
        if figure := document["difference"]:
            document["decision"] = decide(figure["low"], figure["high"], document["margin"])
            step = measure.span / MARGIN_STEPS
            document["smallest_margin"] = round(max(0, math.floor(-figure["low"] / step + 1e-6) + 1) * step, 12)
        if document["decision"] != "undecided":
            needed: int | None = 0
        elif (needed := outlook.labels_needed(self.margin)) is not None:
            first = sum(max(0, MIN_LABELS - count) for count in self.scoring.labelled)
            needed = max(needed, first, MIN_LABELS * bool(code), 1)
        document["labels_needed"] = needed
        document["cases_needed"] = outlook.cases_needed(self.margin) if needed is None else None
        return code


def next_step(document: Versus) -> str:
    """For people. Empty once it is decided."""
    if document["decision"] != "undecided":
        return ""
    if labels := document["labels_needed"]:
        return f"About {counted(labels, 'more label')} could settle it, if they are asked for."
    if cases := document["cases_needed"]:
        return (
            f"Labels alone cannot settle it. Run about {counted(cases, 'more case')} through both, or widen the margin."
        )
    return "With no margin, nothing can show that two equal systems are equal."
