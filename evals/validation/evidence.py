"""Pairs a subject's verdicts with the labels that may measure it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from annotation.floors import Floors
from annotation.labels.gold import GoldSet
from annotation.queue.sample import Sample, Sampled
from evals.models import Standing
from evals.stats.ratings import Ratings, capped
from evals.stats.tables import Integers, cross_tabulate
from evals.validation import verdicts
from evals.validation.gate import Counts
from evals.validation.parts import spent_cases
from evals.validation.verdicts import Said
from judges.models import Subject

SECONDS_PER_DAY = 86_400
# On a graded scale, a verdict is wrong if it misses by more than this share of the range: a point of 1 to 5.
TOLERATED_MISS = 0.25


class Judged(NamedTuple):
    """An admitted item with a verdict. The classes are positions in the gold set's list."""

    item_pk: int
    gold: int
    judge: int
    label: str
    confidence: float | None
    pick: Sampled


@dataclass
class Evidence:
    subject: Subject
    sample: Sample
    # Verdicts up to this id, items that came before this time, and labels on these cases do not count.
    voided_through: int
    labels_since: datetime | None
    spent: set[str]

    @classmethod
    def of(cls, subject: Subject, sample: Sample | None = None) -> Self:
        standing = Standing.objects.filter(subject=subject).first() or Standing()
        sample = sample or Sample.of(subject.membership.pool)
        return cls(subject, sample, standing.voided_through, standing.labels_since, spent_cases(subject))

    @property
    def gold(self) -> GoldSet:
        return self.sample.gold

    @cached_property
    def verdicts(self) -> dict[int, Said]:
        """On every labelled item, whether or not it counts."""
        return verdicts.on_items(self.subject, self.voided_through, sorted(self.gold.by_item))

    @cached_property
    def usable(self) -> list[Sampled]:
        """The admitted items that may measure this subject."""
        return [pick for pick in self.sample.labelled if pick.item in self.gold.admitted and self._may_use(pick)]

    @cached_property
    def all_judged(self) -> list[Judged]:
        """Spent and outdated items too, in order of arrival."""
        admitted = self.gold.admitted
        picks = [pick for pick in self.sample.labelled if pick.item in admitted and self._label_on(pick)]
        picks.sort(key=lambda pick: (pick.traffic_at, pick.item))
        classes = self.gold.indexes(map(self._label_on, picks))
        return [
            Judged(pick.item, admitted[pick.item], judge, *self.verdicts[pick.item], pick)
            for pick, judge in zip(picks, classes, strict=True)
        ]

    @cached_property
    def judged(self) -> list[Judged]:
        """The items that κ is measured on, in order of arrival."""
        return [row for row in self.all_judged if self._may_use(row.pick)]

    @cached_property
    def ratings(self) -> Ratings:
        """A row for each of `judged`. The floors go by these, so no few labels may outweigh all the others."""
        ratings = self._rate([row.pick for row in self.judged], [row.label for row in self.judged])
        return replace(ratings, weights=capped(ratings.weights, Floors.judge_validation_min_n))

    @cached_property
    def skipped(self) -> list[tuple[Sampled, Said]]:
        """The sample's items that nobody has labelled, each with a verdict that it has or could well have."""
        missing = [pick for pick in self.sample.missing if self._may_use(pick)]
        said = verdicts.on_items(self.subject, self.voided_through, [pick.item for pick in missing])
        own = [(pick, said[pick.item]) for pick in missing if pick.item in said and said[pick.item].label]
        # A version that has only replayed the labelled items must not escape the hard ones by that.
        due = round(len(missing) * len(self.judged) / max(1, len(self.usable))) - len(own)
        unjudged = [pick for pick in missing if pick.item not in said][: max(0, due)]
        typical = sorted(self.judged, key=lambda row: (row.judge, row.confidence or 0))
        rows = (typical[(2 * place + 1) * len(typical) // (2 * len(unjudged))] for place in range(len(unjudged)))
        return own + [(pick, Said(row.label, row.confidence)) for pick, row in zip(unjudged, rows, strict=True)]

    @cached_property
    def ratings_with_skipped(self) -> Ratings:
        """A row for each of `judged`, and then one with a gold value of NaN for each of `skipped`.

        Claims of certainty go by these, so their weights are not capped.
        """
        picks = [row.pick for row in self.judged] + [pick for pick, _ in self.skipped]
        return self._rate(picks, [row.label for row in self.judged] + [said.label for _, said in self.skipped])

    @cached_property
    def both_orders(self) -> dict[int, tuple[str, str]]:
        return verdicts.in_both_orders(self.subject, self.voided_through) if self.gold.scale.for_pairs else {}

    @cached_property
    def counts(self) -> Counts:
        pairs = [labels for labels in self.both_orders.values() if all(labels)]
        asked = sum(pick.item in self.verdicts for pick in self.usable)
        # People's agreement involves no judge, so spent labels still show it.
        outdated = {pick.item for pick in self.sample.labelled if not self.is_current(pick)}
        shared = (item for item in self.gold.items if len(item.votes) > 1 and item.pk not in outdated)
        return Counts(
            self.ratings,
            abstained=asked - len(self.judged),
            unjudged=len(self.usable) - asked,
            overlap=[self.values(list(item.votes.values())) for item in shared],
            is_pairwise=self.gold.scale.for_pairs,
            swap_pairs=len(pairs),
            swap_flips=sum(original != swapped for original, swapped in pairs),
        )

    @cached_property
    def confusion(self) -> list[list[int]]:
        rows = self.judged
        return cross_tabulate(len(self.gold.classes), [row.gold for row in rows], [row.judge for row in rows]).tolist()

    @property
    def spent_n(self) -> int:
        return sum(pick.case in self.spent for pick in self.sample.labelled if pick.item in self.gold.admitted)

    @property
    def unreached_share(self) -> float:
        """Of the pool's calls, those that no label could have been drawn from."""
        population = self.sample.population
        is_unreached = self.sample.chances(population.entries.item) == 0
        return float(population.calls[is_unreached].sum() / max(1, population.calls.sum()))

    @property
    def tolerance(self) -> float:
        """How far a verdict may lie from the gold value without being wrong."""
        low, high = self.gold.scale.bounds or (0, 0)
        return TOLERATED_MISS * (high - low)

    @property
    def round_starts(self) -> Integers:
        """The positions in `judged` at which a new day's traffic begins, or traffic that came after a label.

        Within one such round the order means nothing: it may be that of a sorted file.
        """
        arrivals = np.array([row.pick.traffic_at.timestamp() for row in self.judged])
        labellings = np.sort([pick.labelled_at.timestamp() for pick in self.sample.labelled if pick.labelled_at])
        rounds = arrivals // SECONDS_PER_DAY + np.searchsorted(labellings, arrivals)
        return np.flatnonzero(np.diff(rounds)) + 1

    def is_current(self, pick: Sampled) -> bool:
        return self.labels_since is None or pick.traffic_at >= self.labels_since

    def values(self, labels: Sequence[str]) -> Sequence[float]:
        """As the statistics take them: the numbers themselves, or the positions of their classes."""
        return list(map(float, labels)) if self.gold.scale.is_graded else self.gold.indexes(labels)

    def _rate(self, picks: Sequence[Sampled], labels: Sequence[str]) -> Ratings:
        is_graded = self.gold.scale.is_graded
        gold = self.gold.values if is_graded else self.gold.admitted
        return Ratings.of(
            [gold.get(pick.item, np.nan) for pick in picks],
            self.values(labels),
            is_graded=is_graded,
            weights=[1 / pick.chance for pick in picks],
            cases=[pick.case for pick in picks],
        )

    def _label_on(self, pick: Sampled) -> str:
        return self.verdicts[pick.item].label if pick.item in self.verdicts else ""

    def _may_use(self, pick: Sampled) -> bool:
        return pick.case not in self.spent and self.is_current(pick)
