"""Which candidate is best: each one's score on the same cases, and the places that it could hold."""

from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np

from eirel.values.documents import Document
from eirel.values.problems import Problem
from evals.decisions.contents import Contents
from evals.decisions.measures import measure_on
from evals.decisions.scoring import GroupScore, Refusable, Scoring, refusal
from evals.decisions.study import Scope, Study, rows_of
from evals.stats.grouping import Cells, renumber
from evals.stats.prediction import Flags
from evals.stats.scores import Groups, Scores
from evals.stats.standings import Field, field_of, places
from evals.stats.tables import Integers
from evals.validation.records import SubjectRef, subject_ref

MOST_CANDIDATES = 2000


class Places(Document):
    low: int
    """The best place that it could hold. First is 1."""
    high: int
    """The worst."""


class RankedCandidate(GroupScore):
    candidate: str
    rank: Places
    left_out_n: int
    """Its calls on cases that most candidates did not answer. No other figure counts them."""


class Ranking(Refusable):
    subject: SubjectRef | None
    """Null for a batch's composite."""
    basis: Literal["corrected", "mixed", "judge"]
    """What the order rests on. It is `mixed` if only some candidates have a corrected score."""
    scale: tuple[float, float]
    """The least and the greatest score."""
    cases: int
    """The cases that most candidates answered, on which they are compared."""
    candidates: list[RankedCandidate]
    """Best first, then those that answered other cases."""


@dataclass
class Contest:
    """Calls by named candidates, put on equal terms."""

    names: list[str]
    field: Field
    groups: Groups
    # Picks the calls that count, from all.
    rows: Any
    left_out: list[int]

    @classmethod
    def of(cls, chosen: Flags, names: list[str], candidate: Integers, case: Integers, item: Integers) -> "Contest":
        rows = rows_of(chosen & (candidate != names.index("")) if "" in names else chosen)
        numbers, group = renumber(candidate[rows])
        if len(numbers) > MOST_CANDIDATES:
            detail = f"A ranking holds at most {MOST_CANDIDATES:,} candidates. Narrow it with `since` and `until`."
            raise Problem(413, "payload_too_large", detail)
        cases = Cells.of(group, case[rows], len(numbers))
        field = field_of(cases)
        weight, left_out = field.weight, np.zeros(len(numbers), dtype=np.int64)
        if field.counts is not None:
            rows = np.arange(len(chosen))[rows][field.counts]
            cases = Cells.of(group[field.counts], case[rows], len(numbers))
            weight = None if weight is None else weight[field.counts]
            left_out = np.bincount(group[~field.counts], minlength=len(numbers))
        return cls([names[each] for each in numbers], field, Groups(cases, item[rows], weight), rows, left_out.tolist())

    def ranked(
        self, documents: list[GroupScore], scores: Scores, is_known: Flags, by_judge: Scores
    ) -> list[RankedCandidate]:
        """`scores` are what the places rest on, for those that are known."""
        is_comparable = self.field.is_comparable
        best, worst = places(self.groups, scores, is_known & is_comparable, self.field.unanswered)
        # Where only the judge has spoken, making it abstain must not pay.
        merit = np.where(is_known, scores.value, by_judge.centre - by_judge.below)
        order = sorted(range(len(self.names)), key=lambda each: (~is_comparable[each], -merit[each], self.names[each]))
        return [
            {
                "candidate": self.names[each],
                **documents[each],
                "rank": {"low": int(best[each]), "high": int(worst[each])},
                "left_out_n": self.left_out[each],
                **refusal(None if is_comparable[each] else "different_cases"),
            }
            for each in order
        ]


# The latest for each traffic, since a new label changes nothing in it.
_contests: WeakKeyDictionary[Contents, tuple[Any, Contest]] = WeakKeyDictionary()


def contest_in(study: Study, asked: Scope) -> Contest:
    traffic, (period, contest) = study.traffic, _contests.get(study.contents, (None, None))
    if contest is None or period != (asked.since, asked.until):
        chosen = study.calls_in(asked, with_gaps=True)
        contest = Contest.of(chosen, traffic.candidates, traffic.candidate, traffic.case, study.item)
        _contests[study.contents] = (asked.since, asked.until), contest
    return contest


def ranking(study: Study, asked: Scope) -> Ranking:
    measure, contest = measure_on(study.scale, asked.label), contest_in(study, asked)
    scoring = Scoring(study, contest.rows, contest.groups)
    by_judge, corrected = scoring.by_judge(measure), scoring.corrected(measure)
    is_known = np.array([code is None for code in scoring.refusals], dtype=np.bool_)
    return {
        "subject": subject_ref(study.subject),
        "basis": "judge" if not is_known.any() else "corrected" if is_known.all() else "mixed",
        "scale": (measure.least, measure.least + measure.span),
        "cases": contest.field.case_count,
        "candidates": contest.ranked(scoring.documents(measure, by_judge, corrected), corrected, is_known, by_judge),
        **refusal(None if contest.field.is_comparable.all() else "different_cases"),
    }
