"""A subject's score and class shares, as a whole and over time, corrected for the judge's bias."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from eirel.values.documents import Document, Timestamp
from eirel.values.inputs import Name
from evals.decisions.measures import DIGITS, Figure, Measure, measure_on, score_on, share_of_class
from evals.decisions.scoring import GroupScore, Refusable, Scoring, refusal
from evals.decisions.study import Scope, Study, rows_of
from evals.stats.grouping import Cells, renumber
from evals.stats.prediction import Flags
from evals.stats.scores import Groups, Scores
from evals.validation.records import SubjectRef, subject_ref

Source = Literal["judge", "human", "corrected"]
SOURCES: tuple[Source, ...] = ("judge", "human", "corrected")
# Days are counted from this Monday.
FIRST_DAY = np.datetime64("0001-01-01")


class EstimateQuery(Scope):
    candidate: Annotated[Name, Field(description="Only this candidate's calls.")] = ""


class TrendQuery(EstimateQuery):
    every: Literal["day", "week"] = "week"
    """Days are in UTC, and weeks start on Monday."""


class ThreeWays(Document):
    judge: Figure | None
    """By the judge alone, with whatever bias it has."""
    human: Figure | None
    """By people's labels alone."""
    corrected: Figure | None
    """By both."""


class Estimate(Refusable):
    subject: SubjectRef
    calls: int
    cases: int
    """With fewer than 20, each interval is the whole scale."""
    labelled_n: int
    """The calls with a verdict whose content people have labelled."""
    unlabelled_n: int
    """The other calls with a verdict."""
    abstained_n: int
    score: ThreeWays | None
    """Null if nothing says which of the metric's labels are good, and no `label` was named."""
    classes: dict[str, ThreeWays]
    """Each class's share. A graded metric has none."""


class Period(GroupScore):
    start: Timestamp


class Trend(Document):
    subject: SubjectRef
    every: Literal["day", "week"]
    periods: list[Period]
    """Those with calls, oldest first."""


def estimate(study: Study, asked: EstimateQuery | None = None) -> Estimate:
    asked = asked or EstimateQuery()
    scoring = as_one_group(study, _chosen(study, asked))
    score = measure_on(study.scale, asked.label) if asked.label else score_on(study.scale)
    shares = _Shares(scoring)
    labelled = int(np.count_nonzero(scoring.is_labelled & ~scoring.is_abstention))
    return {
        "subject": subject_ref(study.subject),
        "calls": scoring.calls[0],
        "cases": int(scoring.groups.cases.sizes[0]),
        "labelled_n": labelled,
        "unlabelled_n": scoring.calls[0] - scoring.abstained[0] - labelled,
        "abstained_n": scoring.abstained[0],
        "score": shares.three_ways(score) if score else None,
        "classes": {} if study.scale.is_graded else shares.of_classes(),
        **refusal(scoring.refusals[0]),
    }


def as_one_group(study: Study, chosen: Flags) -> Scoring:
    rows = rows_of(chosen)
    item = study.item[rows]
    return Scoring(study, rows, Groups(Cells.of(np.zeros_like(item), study.traffic.case[rows], 1), item))


def _chosen(study: Study, asked: EstimateQuery) -> Flags:
    return study.calls_in(asked) & study.calls_by(asked.candidate) if asked.candidate else study.calls_in(asked)


class _Shares:
    """With two classes, one share is the score and the other its opposite, so each is worked out once."""

    def __init__(self, scoring: Scoring) -> None:
        self.scoring, self.study = scoring, scoring.study
        self.known: dict[bytes, list[Scores | None]] = {}

    def three_ways(self, measure: Measure) -> ThreeWays:
        scoring = self.scoring
        values = np.append(
            measure.of_verdicts(list(filter(None, self.study.traffic.labels))), self.study.gold_scores(measure)
        )
        if (opposite := (1 - values).tobytes()) in self.known:
            scores = [each and each.opposite() for each in self.known[opposite]]
        elif not (scores := self.known.get(values.tobytes(), [])):
            scores = self.known[values.tobytes()] = [
                scoring.by_judge(measure),
                scoring.by_people(measure) if scoring.labelled[0] else None,
                None if scoring.refusals[0] else scoring.corrected(measure),
            ]
        judge, human, corrected = (measure.figures(each)[0] if each else None for each in scores)
        return {"judge": judge, "human": human, "corrected": corrected}

    def of_classes(self) -> dict[str, ThreeWays]:
        gold = self.study.sample.gold
        shares = {name: self.three_ways(share_of_class(gold, name)) for name in gold.classes}
        # Each class is estimated by itself, which can leave the sum a little off.
        for source in SOURCES:
            figures = [figure for share in shares.values() if (figure := share[source])]
            total = sum(figure["value"] for figure in figures) or 1
            for figure in figures:
                value = round(figure["value"] / total, DIGITS)
                figure.update({"value": value, "low": min(figure["low"], value), "high": max(figure["high"], value)})
        return shares


def trend(study: Study, asked: TrendQuery) -> Trend:
    measure, rows = measure_on(study.scale, asked.label), rows_of(_chosen(study, asked))
    length = np.timedelta64(7 if asked.every == "week" else 1, "D")
    numbers = (study.traffic.at[rows] - FIRST_DAY).view(np.int64) // (length // np.timedelta64(1, "us"))
    periods, period = renumber(numbers)
    scoring = Scoring(study, rows, Groups(Cells.of(period, study.traffic.case[rows], len(periods)), study.item[rows]))
    scores = scoring.documents(measure, scoring.by_judge(measure), scoring.corrected(measure))
    return {
        "subject": subject_ref(study.subject),
        "every": asked.every,
        "periods": [
            {"start": f"{start}T00:00:00Z", **score}
            for start, score in zip(FIRST_DAY + periods * length, scores, strict=True)
        ],
    }
