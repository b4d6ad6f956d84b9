"""A pool's labelled items as a probability sample of its traffic. It writes nothing."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.utils import timezone

from annotation.labels.gold import GoldSet
from annotation.labels.pools import instant_of
from annotation.labels.skips import imported_skips
from annotation.models import Gold, Pick, Pool, Sweep
from annotation.queue import chances
from annotation.queue.chances import Picked
from annotation.queue.frames import frame_of
from annotation.queue.freshness import HEAVY_SHARE
from annotation.queue.parts import Entries, Flags, Floats, Frame, Ints
from annotation.queue.population import Population, population_of


class Sampled(NamedTuple):
    item: int
    # Equal for items of the same content.
    content: int
    case: str
    # That this item is in the sample.
    chance: float
    # That any item with its content is. Rates go by this one.
    content_chance: float
    calls: int
    order: int
    picked_at: datetime
    labelled_at: datetime | None
    # Its first call.
    traffic_at: datetime
    is_skipped: bool
    # Imported, or an admin's own choice, and taken on trust as random.
    is_given: bool


@dataclass
class Sample:
    pool: Pool
    population: Population
    frame: Frame
    # The line of picks as far as people have got, and the skipped ones beyond that.
    reached: list[Picked]
    skipped_later: list[Picked]
    # When each labelled item of the gold set was first labelled, in microseconds, and whether it is given.
    labels: dict[int, tuple[int, bool]]
    # The import that brought each given item, or 0.
    given_by: dict[int, int]
    # The case and time of each item that an import says was skipped. They are in `given_by` too.
    given_skips: dict[int, tuple[str, datetime]]

    @classmethod
    def of(cls, pool: Pool, earlier: "Sample | None" = None) -> "Sample":
        """An `earlier` sample of the pool saves much of the work."""
        population = population_of(pool)
        earlier = earlier._extended(population) if earlier else None
        if earlier and earlier.pool.label_revision == pool.label_revision:
            earlier.pool = pool
            return earlier
        rows = Pick.objects.filter(pool=pool).order_by("id")
        columns = list(rows.values_list("item", "state", "key", "threshold", "item__case", "sweep"))
        sweeps = Sweep.objects.filter(pool=pool).in_bulk()
        picks = [Picked._make((*row, sweeps[sweep])) for *row, sweep in columns if sweep in sweeps]
        end = max((at + 1 for at, pick in enumerate(picks) if pick.state == Pick.State.ANSWERED), default=0)
        gold = Gold.objects.filter(pool=pool, is_sampled=True, voters__gt=0)
        found = list(gold.values_list("item", "labelled_at", "last_item", "given_by"))
        labels = {item: (at, bool(last)) for item, at, last, _ in found}
        given_by = {item: origin for item, _, last, origin in found if last}
        skips = list(imported_skips(pool.id).values_list("item", "origin", "item__case", "at")) if given_by else []
        given_by = {item: origin for item, origin, _, _ in skips} | given_by
        given_skips = {item: (case, at) for item, _, case, at in skips}
        skipped = [pick for pick in picks[end:] if pick.state == Pick.State.SKIPPED]
        same_given = earlier if earlier and earlier.pool.given_revision == pool.given_revision else None
        frame = same_given.frame if same_given else frame_of(pool.id, population.entries)
        sample = cls(pool, population, frame, picks[:end], skipped, labels, given_by, given_skips)
        if same_given:
            sample._cells = same_given._cells
        return sample

    def _extended(self, population: Population) -> "Sample | None":
        """No sweep has covered what came since. None if that could change the frame."""
        newer = population.entries.at(slice(len(self.population.contents), None))
        if self.population.lineage != population.lineage or self._is_reframed_by(population, newer):
            return None
        sample = replace(self, population=population)
        sample.gold, sample._cells, sample._by_queue = self.gold, self._cells, self._by_queue
        if len(newer.id):
            sample._cells = list(map(np.concatenate, zip(self._cells, self.frame.places_of(newer), strict=True)))
            sample._by_queue = np.concatenate([self._by_queue, np.zeros(len(newer.id))])
        return sample

    def _is_reframed_by(self, population: Population, newer: Entries) -> bool:
        """By an entry that is dated before a given label, or a call that may name a new candidate for one."""
        if population is self.population or not self.frame.last_times:
            return False
        latest = max(self.frame.last_times[-1], *(at for at, is_given in self.labels.values() if is_given), 0)
        places = self.population.places(np.array(list(self.given_by)))
        places = places[places >= 0]
        is_called = population.calls[places] != self.population.calls[places]
        return bool((newer.first_at <= latest).any() or is_called.any())

    @cached_property
    def gold(self) -> GoldSet:
        """Beyond `labelled`, it holds items that no judge has seen."""
        return GoldSet.of(self.pool)

    @cached_property
    def labelled(self) -> list[Sampled]:
        """In the order of picking. Ties are included."""
        return [row for row in self._rows if row.labelled_at]

    @cached_property
    def missing(self) -> list[Sampled]:
        """Picks that were skipped, or passed over by a later one. They count against certainty."""
        return [row for row in self._rows if not row.labelled_at]

    @cached_property
    def picked(self) -> list[tuple[int, str, bool]]:
        """The item and case of each of `labelled` and `missing`, and whether it is labelled. It costs less."""
        gold = self.gold.by_item
        cases = {item: gold[item].case for item, (_, is_given) in self.labels.items() if is_given and item in gold}
        cases |= {item: case for item, (case, _) in self.given_skips.items()}
        cases |= {pick.item: pick.case for pick in [*self.reached, *self.skipped_later]}
        places = self.population.places(np.array(list(cases))).tolist()
        return [(item, case, item in gold) for (item, case), at in zip(cases.items(), places, strict=True) if at >= 0]

    def chances(self, items: Ints) -> Floats:
        """For each item, the chance that its content is in the sample. At 0 it is beyond any label's reach."""
        return np.append(self._content_chances, 0.0)[self.population.places(items)]

    def contents(self, items: Ints) -> Ints:
        return np.append(self.population.contents, -1)[self.population.places(items)]

    @cached_property
    def _rows(self) -> list[Sampled]:
        picks = {pick.item: pick for pick in [*self.reached, *self.skipped_later]}
        # A label can be stored or withdrawn between two of the reads.
        given = [item for item, (_, is_given) in self.labels.items() if is_given and item in self.gold.by_item]
        times = {item: at for item, (_, at) in self.given_skips.items()}
        times |= {item: instant_of(self.labels[item][0]) for item in given}
        times |= {item: pick.sweep.at for item, pick in picks.items()}
        items = np.array(sorted(times, key=times.__getitem__), dtype=np.int64)
        places = self.population.places(items)
        items, places = items[places >= 0], places[places >= 0]
        columns = (
            self.population.contents,
            self._item_chances,
            self._content_chances,
            self.population.calls,
            self.population.entries.first_at,
        )
        rows: list[Sampled] = []
        for item, content, chance, content_chance, calls, first_at in zip(
            items.tolist(), *(column[places].tolist() for column in columns), strict=True
        ):
            pick, label = picks.get(item), self.labels.get(item) if item in self.gold.by_item else None
            least = 0.0 if chance or not pick else self._chance_when_picked(pick, calls)
            rows.append(
                Sampled(
                    item,
                    content,
                    pick.case if pick else self.gold.by_item[item].case if label else self.given_skips[item][0],
                    chance or least or 1.0,
                    content_chance or least or 1.0,
                    calls,
                    len(rows),
                    times[item],
                    instant_of(label[0]) if label else None,
                    instant_of(first_at),
                    not label and (item in self.given_skips or bool(pick and pick.state == Pick.State.SKIPPED)),
                    item in self.given_by,
                )
            )
        return rows

    def _chance_when_picked(self, pick: Picked, calls: int) -> float:
        """For a skipped pick in a part of the pool that no label has reached."""
        return 1 - (1 - min(1.0, pick.threshold)) ** calls

    def _flags(self, items: list[int]) -> Flags:
        flags = np.zeros(len(self.population.contents) + 1, dtype=bool)
        flags[self.population.places(np.array(items, dtype=np.int64))] = True
        return flags[:-1]

    @cached_property
    def _samples(self) -> Ints:
        """For each entry, the sample of given labels that it is in, or -1."""
        samples = np.full(len(self.population.contents) + 1, -1)
        items, imports = np.array(list(self.given_by.items()), dtype=np.int64).reshape(-1, 2).T
        samples[self.population.places(items)] = self.frame.samples_of(imports)
        return samples[:-1]

    @cached_property
    def _is_in(self) -> Flags:
        return (self._samples >= 0) | self._flags([pick.item for pick in [*self.reached, *self.skipped_later]])

    @cached_property
    def _cells(self) -> list[Ints]:
        return self.frame.places_of(self.population.entries)

    @cached_property
    def _by_queue(self) -> Floats:
        by_queue = chances.by_queue(self.population, self.reached, self._is_in)
        by_queue[self._flags(self._spared())] = 1
        return by_queue

    def _spared(self) -> list[int]:
        """Retention has removed the unlabelled items of their time, so these stand only for themselves."""
        if not settings.RETENTION_DAYS:
            return []
        cutoff = timezone.now() - timedelta(days=settings.RETENTION_DAYS)
        old = Gold.objects.filter(pool=self.pool, is_sampled=True, item__created_at__lt=cutoff)
        old = old.exclude(item__calls__at__gte=cutoff).exclude(item__verdicts__at__gte=cutoff)
        return list(old.values_list("item", flat=True))

    @cached_property
    def _is_heavy(self) -> Flags:
        calls = self.population.calls
        return (calls > 1) & (calls > HEAVY_SHARE * calls.sum())

    @cached_property
    def _item_chances(self) -> Floats:
        """Given labels are one sample of their whole cohort here, so that a plain import has equal chances."""
        cohorts = [
            np.append(np.array(cells) % self.frame.cohorts, -1)[places]
            for cells, places in zip(self.frame.cells, self._cells, strict=True)
        ]
        # The queue picks a content once, under whichever of its ids comes first.
        twins = self.population.twins
        by_queue = chances.of_any(twins, self._by_queue, len(twins))[twins]
        drawn = chances.either(by_queue, chances.by_given(cohorts, self._samples))
        return np.where(self._is_heavy & (self._by_queue > 0), 1.0, drawn)

    @cached_property
    def _content_chances(self) -> Floats:
        drawn = chances.either(self._by_queue, chances.by_given(self._cells, self._samples))
        twins = self.population.twins
        of_contents = chances.of_any(twins, drawn, len(twins))
        heavy = twins[self._is_heavy]
        of_contents[heavy] = np.isin(heavy, twins[self._is_in])
        return of_contents[twins]
