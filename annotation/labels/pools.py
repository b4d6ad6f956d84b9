"""Pools' ids and random keys, their counts, and the revisions that tell readers what to look at again."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from django.db.models import F

from annotation.models import Membership
from eirel.db.sql import chunks, insert, look_up, named, query
from judges.definitions.subjects import SubjectKey, framed_digest
from judges.models import Item, Subject

DRAWS = 2**31
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def new_draw(calls: int = 1) -> int:
    """The least of that many uniform keys."""
    if calls <= 1:
        return random.getrandbits(31)
    return min(DRAWS - 1, int(DRAWS * (1 - random.random() ** (1 / calls))))


@lru_cache(maxsize=4096)
def pool_id(metric: str, segment: str) -> int:
    """Derived rather than assigned, so that a writer needs no look-up."""
    return int(framed_digest(metric, segment)[:15], 16)


def pool_id_of(subject: Subject | SubjectKey) -> int:
    return pool_id(subject.metric, subject.segment)


def ensure_pools(pools: Iterable[tuple[str, str]]) -> None:
    """Through the ORM, this was a third of the time of an import of labels."""
    rows = sorted((pool_id(metric, segment), metric, segment) for metric, segment in set(pools))
    insert("annotation_pool", "id, metric, segment", rows, "ON CONFLICT DO NOTHING")


@lru_cache(maxsize=256)
def micros(instant: datetime | str) -> int:
    """Also takes a time as SQLite returns it: in UTC, as text or without a zone."""
    instant = datetime.fromisoformat(instant) if isinstance(instant, str) else instant
    return ((instant if instant.tzinfo else instant.replace(tzinfo=UTC)) - EPOCH) // MICROSECOND


def instant_of(microseconds: int) -> datetime:
    return EPOCH + microseconds * MICROSECOND


class Arrival(NamedTuple):
    calls: int
    first_at: int
    candidate: str


def arrivals(item_pks: Collection[int]) -> dict[int, Arrival]:
    """An item that has no call counts as one, at the time when it was stored."""
    columns = ("item_id", "COUNT(*)", "MIN(at)", "MIN(candidate)")
    items, calls, times, candidates = look_up(columns, "judges_call", "item_id", item_pks, "GROUP BY item_id")
    came = dict(zip(items, named(Arrival, zip(calls, map(micros, times), candidates, strict=True)), strict=True))
    if len(came) < len(item_pks):
        for pks in chunks(set(item_pks) - came.keys()):
            stored = Item.objects.filter(id__in=pks).values_list("id", "created_at")
            came |= {item: Arrival(1, micros(at), "") for item, at in stored}
    return came


class Revisions:
    """Every judge call ends here, and the ORM's update takes ten times as long as the statement."""

    def __init__(self) -> None:
        # For each pool, what to add to its columns.
        self.pools: dict[int, Counter[str]] = defaultdict(Counter)
        self.subjects_with_new_evidence: set[SubjectKey] = set()

    def note(self, revision: str, pools: Iterable[int]) -> None:
        for pool in pools:
            self.pools[pool][revision] = 1

    def write(self) -> None:
        self.note("verdict_revision", map(pool_id_of, self.subjects_with_new_evidence))
        for pool, changes in sorted(self.pools.items()):
            sums = ", ".join(f"{column} = {column} + %s" for column in changes)
            query(f"UPDATE annotation_pool SET {sums} WHERE id = %s", [*changes.values(), pool])
        for ids in chunks(subject.id for subject in self.subjects_with_new_evidence):
            Membership.objects.filter(subject__in=ids).update(revision=F("revision") + 1)
