"""All that is known of one subject's traffic, as arrays: its verdicts, people's labels and their chances."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from django.db.models import OuterRef, Subquery
from pydantic import BeforeValidator, Field, model_validator

from annotation.labels.gold import GoldItem
from annotation.queue.sample import Sample
from eirel.db.sql import chunks
from eirel.values.inputs import Input, Name, read_time, tidy_name
from eirel.values.problems import NotFound
from evals.decisions import witnesses
from evals.decisions.measures import Measure
from evals.decisions.traffic import traffic_of
from evals.stats.correction import as_drawn
from evals.stats.grouping import find, renumber
from evals.stats.prediction import Design, Flags, Predictions, predict
from evals.stats.tables import Floats, Integers
from evals.validation.parts import spent_cases
from judges.models import Item, Subject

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


@dataclass
class Study:
    """Here an item is a content: ids that hold the same one are a single item, and share its labels."""

    subject: Subject

    def __post_init__(self) -> None:
        self.sample = Sample.of(self.subject.membership.pool)
        self.scale = self.sample.gold.scale
        self.traffic = traffic_of(self.subject)
        self._contents, self.item_of_pk = renumber(self._content_keys(self.traffic.item_pks))
        self.size = len(self._contents)
        # By call.
        self.item = self.item_of_pk[self.traffic.item]

    def _content_keys(self, pks: Integers) -> Integers:
        """An id that is in no pool stands alone."""
        population = self.sample.population
        places = population.places(pks)
        keys, is_outside = np.append(population.twins, 0)[places], places < 0
        keys[is_outside] = len(population.twins) + pks[is_outside]
        return keys

    def _positions(self, pks: list[int]) -> Integers:
        return find(self._contents, self._content_keys(np.array(pks, dtype=np.int64)))

    @cached_property
    def pks(self) -> Integers:
        """One id for each item."""
        pks = np.empty(self.size, dtype=np.int64)
        pks[self.item_of_pk] = self.traffic.item_pks
        return pks

    @cached_property
    def chances(self) -> Floats:
        return as_drawn(self.sample.chances(self.pks), self.design)

    @cached_property
    def calls_of_item(self) -> Integers:
        return np.bincount(self.item, minlength=self.size)

    @cached_property
    def gold(self) -> dict[int, list[GoldItem]]:
        """What people said of each item, under any of its ids."""
        labelled = self.sample.gold.items
        found: dict[int, list[GoldItem]] = {}
        pks = np.array([item.pk for item in labelled], dtype=np.int64)
        twins = self._judged_twins(pks[self.sample.population.places(pks) < 0].tolist())
        positions = self._positions([twins.get(pk, pk) for pk in pks.tolist()])
        for position, item in zip(positions.tolist(), labelled, strict=True):
            if position >= 0:
                found.setdefault(position, []).append(item)
        return found

    def _judged_twins(self, unjudged: list[int]) -> dict[int, int]:
        """For ids that no judge has seen, one with the same content that some judge has."""
        twins = Item.objects.filter(digest=OuterRef("digest"), entries__pool=self.sample.pool).values("pk")[:1]
        found = Item.objects.annotate(twin=Subquery(twins)).values_list("pk", "twin")
        return {pk: twin for pks in chunks(unjudged) for pk, twin in found.filter(pk__in=pks) if twin}

    @cached_property
    def design(self) -> Design:
        labelled = np.array(list(self.gold), dtype=np.int64)
        # A judge looks better than it is on the labels that shaped it.
        spent = spent_cases(self.subject)
        sampled, missing = (
            self._positions([pick.item for pick in picks if pick.case not in spent])
            for picks in (self.sample.labelled, self.sample.missing)
        )
        return Design(self.size, labelled, np.intersect1d(labelled, sampled), np.setdiff1d(missing, [-1, *labelled]))

    @cached_property
    def _witnesses(self) -> list[witnesses.Witness]:
        return witnesses.heard_on(self.subject, self.traffic, self.item_of_pk, self.design.is_labelled)

    @cached_property
    def _traits(self) -> list[Floats]:
        """An answer that many calls give is more often right. A judge may also use some label in a way of its own."""
        own = self._witnesses[0].label
        used = np.bincount(own[own >= 0])
        commonest = np.argsort(-used, kind="stable")[: MOST_OWN_LABELS if np.count_nonzero(used) > 2 else 0]
        traits = [(own == label).astype(np.float64) for label in commonest]
        if self.size < len(self.item):
            popularity = np.log(self.calls_of_item) / 4
            traits.append(popularity - popularity.mean())
        return traits

    def predictions(self, measure: Measure, *, by_people_alone: bool = False) -> Predictions:
        scores = np.array([sum(map(measure.of_gold, ids)) / len(ids) for ids in self.gold.values()], dtype=np.float64)
        if by_people_alone:
            return predict(self.design, scores)
        return predict(self.design, scores, [witness.opinion(measure) for witness in self._witnesses], self._traits)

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


def rows_of(chosen: Flags) -> Any:
    """An index for the chosen calls, which copies nothing if it is all of them."""
    return slice(None) if chosen.all() else np.flatnonzero(chosen)
