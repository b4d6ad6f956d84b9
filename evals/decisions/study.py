"""All that is known of one subject's traffic, as arrays: its verdicts, people's labels and their chances."""

import threading
from collections import defaultdict
from datetime import datetime
from functools import cached_property
from statistics import fmean
from typing import Annotated, Any, Self

import numpy as np
from django.db.models import Max
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from annotation.labels.gold import GoldItem
from annotation.queue.sample import Sample
from eirel.values.inputs import Input, Name, read_time, tidy_name
from eirel.values.problems import NotFound
from evals.decisions import witnesses
from evals.decisions.contents import contents_of
from evals.decisions.measures import Measure
from evals.decisions.traffic import traffic_of
from evals.models import Hint
from evals.stats.correction import as_drawn
from evals.stats.prediction import Design, Flags, Predictions, predict
from evals.stats.tables import Floats
from evals.validation.parts import spent_cases
from judges.models import Subject, Verdict

# A smaller study is made afresh in a few milliseconds.
FEWEST_CALLS_KEPT = 20_000
# Beyond these, a judge's commonest labels get no weight of their own in a prediction.
MOST_OWN_LABELS = 6
NO_CANDIDATES = "No call here names a `candidate`, the system that wrote its answer."
Moment = Annotated[datetime, BeforeValidator(read_time)]


class Scope(Input):
    since: Moment | None = None
    """Only calls from this time on, in ISO 8601. A date, or a time with no zone, is read as UTC."""
    until: Moment | None = None
    """Only calls before this time."""
    label: Annotated[Name, Field(description="Give this label's share in place of the score.")] = ""

    @model_validator(mode="after")
    def check_order(self) -> Self:
        if self.since and self.until and self.until < self.since:
            raise ValueError("until must not be before since")
        return self


class Study:
    """Here an item is a content, whatever its ids."""

    def __init__(self, subject: Subject, earlier: Sample | None = None) -> None:
        self.subject, self.pool = subject, subject.membership.pool
        self.sample = Sample.of(self.pool, earlier)
        self.scale = self.sample.gold.scale
        self.traffic = traffic_of(subject)
        self.contents = contents_of(self.traffic, self.sample.population)
        self.size, self.item = self.contents.size, self.contents.of_call

    @cached_property
    def chances(self) -> Floats:
        chances, unjudged = self._chances_in_pool(), self.contents.unjudged
        # Imported labels are a sample of the items that no judge has seen too, as far as the last that they reach.
        if (is_picked := self.design.is_picked[unjudged]).any():
            reached = unjudged[: np.flatnonzero(is_picked)[-1] + 1]
            chances[reached] = is_picked.sum() / len(reached)
        return chances

    def _chances_in_pool(self) -> Floats:
        sample, pks = self.sample, self.contents.pks
        if not (horizons := sorted({pick.sweep.last_entry for pick in sample.reached})):
            return sample.chances(pks)
        # Items that arrived between the same two sweeps of the queue were drawn together.
        entries = np.append(sample.population.entries.id, 0)[sample.population.places(pks)]
        return as_drawn(sample.chances(pks), np.searchsorted(horizons, entries), self.design)

    @cached_property
    def gold(self) -> dict[int, list[GoldItem]]:
        """What people said of each item, under any of its ids."""
        labelled, found = self.sample.gold.items, defaultdict(list)
        positions = self.contents.find([item.pk for item in labelled], self.pool)
        for position, item in zip(positions.tolist(), labelled, strict=True):
            found[position].append(item)
        return {position: ids for position, ids in found.items() if position >= 0}

    @cached_property
    def design(self) -> Design:
        labelled = np.array(list(self.gold), dtype=np.int64)
        # A judge looks better than it is on the labels that shaped it.
        spent = spent_cases(self.subject)
        picked = self.contents.find([pk for pk, case, _ in self.sample.picked if case not in spent], self.pool)
        given = [
            item for item in np.intersect1d(self.contents.unjudged, labelled) if self.gold[item][0].case not in spent
        ]
        return Design(self.size, labelled, np.append(picked[picked >= 0], given).astype(np.int64))

    @cached_property
    def _witnesses(self) -> list[witnesses.Witness]:
        return witnesses.heard_on(self.subject, self.contents, self.design.is_labelled)

    @cached_property
    def _traits(self) -> list[NDArray[Any]]:
        """An answer that many calls give is more often right. A judge may also use some label in a way of its own."""
        own = self._witnesses[0]
        used = np.bincount(own.label + 1, minlength=len(own.labels) + 1)[1:] * [bool(name) for name in own.labels]
        commonest = np.argsort(-used, kind="stable")[: MOST_OWN_LABELS if np.count_nonzero(used) > 2 else 0]
        traits = [own.label == label for label in commonest]
        if self.size < len(self.item):
            popularity = np.log(self.contents.calls) / 4
            traits.append(popularity - popularity.mean())
        return traits

    @cached_property
    def _kinds_of_gold(self) -> tuple[list[list[GoldItem]], list[int]]:
        """Most items got the same labels as many others. These are the distinct ones, and which each item has."""
        kinds: dict[Any, tuple[int, list[GoldItem]]] = {}
        numbers = [
            kinds.setdefault(tuple((each.majority, *each.votes.values()) for each in ids), (len(kinds), ids))[0]
            for ids in self.gold.values()
        ]
        return [ids for _, ids in kinds.values()], numbers

    def gold_scores(self, measure: Measure) -> Floats:
        kinds, numbers = self._kinds_of_gold
        return np.array([fmean(map(measure.of_gold, ids)) for ids in kinds], dtype=np.float64)[numbers]

    def predictions(self, measure: Measure) -> Predictions:
        opinions = [witness.opinion(measure) for witness in self._witnesses]
        return predict(self.design, self.gold_scores(measure), opinions, self._traits)

    def calls_in(self, scope: Scope, *, with_gaps: bool = False) -> Flags:
        chosen = np.ones(len(self.item), dtype=np.bool_) if with_gaps else ~self.traffic.is_gap
        if scope.since:
            chosen &= self.traffic.at >= np.datetime64(scope.since.replace(tzinfo=None))
        if scope.until:
            chosen &= self.traffic.at < np.datetime64(scope.until.replace(tzinfo=None))
        return chosen

    @cached_property
    def candidates(self) -> list[str]:
        used = np.flatnonzero(np.bincount(self.traffic.candidate))
        return sorted(filter(None, (self.traffic.candidates[number] for number in used)))

    def calls_by(self, candidate: str, field: str = "candidate") -> Flags:
        names = self.traffic.candidates
        for name in (candidate, tidy_name(candidate)):
            if name in names and (calls := self.traffic.candidate == names.index(name)).any():
                return calls
        known = self.candidates
        listed = f"It has judged: {', '.join(known[:20])}{', …' * (len(known) > 20)}." if known else NO_CANDIDATES
        raise NotFound(f"{field}: this subject has judged no call of {candidate!r}. {listed}")


_kept: dict[int, tuple[Any, Study]] = {}
_lock = threading.Lock()


def study_of(subject: Subject) -> Study:
    """The latest large one is kept for as long as nothing that it was made from changes."""
    if len((traffic := traffic_of(subject)).item) < FEWEST_CALLS_KEPT:
        return Study(subject)
    pool, last_verdict = subject.membership.pool, Verdict.objects.aggregate(last=Max("id"))["last"]
    evidence = (traffic, pool.label_revision, pool.traffic_revision, last_verdict, Hint.objects.count())
    with _lock:
        made_from, study = _kept.get(pool.id, (None, None))
        if study is None or made_from != evidence:
            study = Study(subject, study.sample if study else None)
            _kept.clear()
            _kept[pool.id] = evidence, study
        return study


def rows_of(chosen: Flags) -> Any:
    """An index for the chosen calls, which copies nothing if it is all of them."""
    return slice(None) if chosen.all() else np.flatnonzero(chosen)
