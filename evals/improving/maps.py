"""Fits score maps and pass marks, and tries each on cases that it was not fitted to."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from evals.improving.following import unmapped
from evals.improving.lessons import Lessons
from evals.stats.fitting import Bounds, Points, best_mark, curved_map, straight_map
from evals.stats.ratings import Ratings
from evals.stats.tables import Floats
from judges.composite.pass_marks import PASS_MARKS
from judges.definitions.fittings import PassMark, ScoreMap
from judges.definitions.kinds import Finding
from judges.definitions.versions import JudgeVersion

FOLDS = 5

Map = ScoreMap | PassMark
# From ratings whose `judged` are the model's own numbers or scores.
Fit = Callable[[Ratings], Map | None]


def fitted_maps(version: JudgeVersion, lessons: Lessons) -> Iterator[tuple[Map, Floats]]:
    """Each map as fitted to all the lessons, with what it made of each while that one's case was held out."""
    findings = [unmapped(lessons.verdicts[pk]) for pk in lessons.item_pks]
    is_graded, folds = lessons.ratings.is_graded, lessons.folds(FOLDS)
    numbers = [float(each.label) if is_graded else np.nan if each.score is None else each.score for each in findings]
    raw = replace(lessons.ratings, judged=np.array(numbers))
    has_number = ~np.isnan(raw.judged)
    for fit in _fits(version, lessons) if has_number.any() else ():
        if whole := fit(raw[has_number]):
            held_out = lessons.ratings.judged.copy()
            for fold in np.unique(folds):
                taught = has_number & (folds != fold)
                if taught.any() and (partial_map := fit(raw[taught])):
                    rows = np.flatnonzero(folds == fold)
                    held_out[rows] = lessons.evidence.values([_label(partial_map, findings[row]) for row in rows])
            yield whole, held_out


def with_map(version: JudgeVersion, metric: str, new: Map | None) -> JudgeVersion:
    """Its maps of other metrics stay."""
    maps = [each for each in version.score_maps if each.metric != metric] + ([new] if new else [])
    return version.changed(score_maps=tuple(sorted(maps, key=lambda each: each.metric)))


def _fits(version: JudgeVersion, lessons: Lessons) -> list[Fit]:
    gold = lessons.evidence.gold
    if bounds := gold.scale.bounds:
        return [partial(_score_map, shape, gold.scale.metric, bounds) for shape in (straight_map, curved_map)]
    # A panel applies a mark to each vote, and only one vote's score is stored. A pair's score has no fixed side.
    if len(gold.classes) != 2 or gold.scale.for_pairs or len(version.models) > 1:
        return []
    return [partial(_pass_mark, gold.scale.metric, gold.classes)]


def _score_map(
    shape: Callable[[Ratings, Bounds], Points | None], metric: str, bounds: Bounds, ratings: Ratings
) -> ScoreMap | None:
    return ScoreMap(metric, points) if (points := shape(ratings, bounds)) else None


def _pass_mark(metric: str, classes: list[str], ratings: Ratings) -> PassMark | None:
    """Nothing says which of a user's two labels a high score stands for, except how people used them."""
    scores = ratings.judged
    above = int(ratings.gold @ (scores - scores.mean()) > 0)
    above = classes.index("pass") if metric in PASS_MARKS else above
    mark = best_mark(scores, (ratings.gold == above).astype(np.float64), ratings.weights)
    return None if mark is None else PassMark(metric, mark, classes[above], classes[1 - above])


def _label(fitted: Map, finding: Finding) -> str:
    return fitted.apply(finding).label
