"""Adds picks to a pool's line, in the order of random keys, and records what their chances follow from.

A claim runs these, so each query walks an index from its start and its time ignores the ledger's size.
A subquery that ends in OFFSET 0 stays a look-up for each row. PostgreSQL would otherwise be free to read
the whole table for it, and does whenever its statistics are stale.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from django.db import connection
from django.utils import timezone

from annotation.labels.pools import DRAWS
from annotation.labels.tally import admit_found, lock_items
from annotation.models import Pick, Sweep
from annotation.queue.copies import copies_among
from annotation.queue.parts import ENTRY_COLUMNS, Part
from eirel.db.sql import chunks, insert, query, slots, sql_time

# Certification needs 20, and skips and abstentions take some.
CASES_TO_SPREAD_OVER = 30
MOST_KEYS_FOR_CASES = 2048
MOST_KEYS_FOR_CONTENTS = 10_000
# A stretch of time with fewer entries is sorted. In a larger one, a walk by key soon meets enough of them.
MOST_SORTED = 2000
# Picks of these kinds are wanted only while the label target is.
FOR_TARGET = (Sweep.Kind.TARGET.value, Sweep.Kind.CASES.value)
HORIZON = "(SELECT COALESCE(MAX(id), 0) FROM annotation_entry), (SELECT COALESCE(MAX(id), 0) FROM judges_call)"
_OF_ENTRY = "WHERE item_id = entry.item_id AND pool_id = entry.pool_id"
IS_TAKEN = (
    f"(EXISTS (SELECT 1 FROM annotation_pick {_OF_ENTRY} LIMIT 1 OFFSET 0) "
    f"OR EXISTS (SELECT 1 FROM annotation_gold {_OF_ENTRY} AND is_sampled AND voters > 0 LIMIT 1 OFFSET 0))"
)


class Planned(NamedTuple):
    item: int
    key: float = 0
    # The next key after its own.
    threshold: float = 0


@dataclass(frozen=True)
class Plan:
    """A sweep that is not stored yet."""

    kind: Sweep.Kind
    picks: Sequence[Planned]
    part: Part = field(default_factory=Part)
    weights: bytes | None = None


def by_index(index: str) -> str:
    """SQLite has no statistics here, and would sometimes walk a whole table by another index."""
    return f"INDEXED BY {index}" if connection.vendor == "sqlite" else ""


def last_pick(pool: str, state: str) -> str:
    return f"(SELECT COALESCE(MAX(id), 0) FROM annotation_pick WHERE pool_id = {pool} AND state = '{state}')"


def is_held(item: str) -> str:
    return f"EXISTS (SELECT 1 FROM annotation_lease WHERE item_id = {item} AND expires_at > %s LIMIT 1 OFFSET 0)"


def with_thresholds(keys: Sequence[tuple[int, float]], count: int, end: float = 1.0) -> list[Planned]:
    """Takes items with their rising keys. Given the others' keys, a pick's chance is the first key left out."""
    picks = [Planned(item, key, following) for (item, key), (_, following) in pairwise(keys[: count + 1])]
    return [*picks, Planned(keys[-1][0], end, end)] if 0 < len(keys) <= count else picks


def lowest_keys(pool_id: int, count: int) -> list[tuple[Any, ...]]:
    """ENTRY_COLUMNS, and whether each is picked or given already."""
    return query(
        f"SELECT {ENTRY_COLUMNS}, {IS_TAKEN} FROM annotation_entry entry WHERE pool_id = %s AND draw >= 0 "
        f"ORDER BY draw LIMIT {count}",
        [pool_id],
    )


def plan_next(pool_id: int, count: int) -> Plan:
    # While nothing has come or been given, every key below the latest such sweep's threshold is still picked.
    resumed = query(
        "SELECT (SELECT MAX(threshold) FROM annotation_pick WHERE sweep_id = sweep.id) FROM annotation_sweep sweep "
        "WHERE id = (SELECT MAX(id) FROM annotation_sweep WHERE pool_id = %s AND kind = 'target') "
        f"AND (last_entry, last_call) = ({HORIZON}) AND (SELECT given_revision FROM annotation_pool WHERE id = %s) = 0",
        [pool_id] * 2,
    )
    source = "annotation_entry entry WHERE pool_id = %s AND draw >= %s"
    for start in (*(min(DRAWS - 1, int(threshold * DRAWS)) for (threshold,) in resumed if threshold), 0):
        if len(picks := _walk(pool_id, source, [pool_id, start], count)) == count:
            break
    # The target counts items, so copies are offered once nothing else is left.
    return Plan(Sweep.Kind.TARGET, picks or _walk(pool_id, source, [pool_id, 0], count, with_copies=True))


def _walk(
    pool_id: int,
    source: str,
    values: list[Any],
    count: int,
    planned: Collection[int] = (),
    *,
    with_copies: bool = False,
) -> list[Planned]:
    size = count + len(planned) + 1
    while True:
        rows = query(
            f"SELECT item_id, draw FROM {source} AND draw >= 0 AND NOT {IS_TAKEN} ORDER BY draw LIMIT {size + 1}",
            values,
        )
        end = rows.pop()[1] / DRAWS if len(rows) > size else 1.0
        left_out = {*planned, *(() if with_copies else copies_among(pool_id, [*planned, *(item for item, _ in rows)]))}
        keys = [(item, draw / DRAWS) for item, draw in rows if item not in left_out]
        if len(keys) > count or end == 1 or size > MOST_KEYS_FOR_CONTENTS:
            return with_thresholds(keys, count, end)
        size *= 4


def plan_stretch(pool_id: int, count: int, part: Part, planned: Collection[int]) -> Plan:
    """From the items that were first called in a stretch of time."""
    stretch = "pool_id = %s AND first_at >= %s AND first_at < %s"
    values = [pool_id, part.start, part.end or 2**62]
    by_time = f"FROM annotation_entry entry {by_index('entry_by_time')} WHERE {stretch}"
    source = f"(SELECT * {by_time} LIMIT {MOST_SORTED + 1}) entry WHERE TRUE"
    if query(f"SELECT 1 {by_time} LIMIT 1 OFFSET {MOST_SORTED}", values):
        source = f"annotation_entry entry {by_index('entry_by_draw')} WHERE {stretch}"
    return Plan(Sweep.Kind.FRESH, _walk(pool_id, source, values, count, planned), part)


def plan_cases(pool_id: int, count: int) -> Plan:
    """The item with the lowest key in each of the first cases that the keys reach."""
    size = 64
    while True:
        rows = query(
            f'SELECT item_id, draw, (SELECT "case" FROM judges_item WHERE id = item_id), {IS_TAKEN} '
            f"FROM annotation_entry entry WHERE pool_id = %s AND draw >= 0 ORDER BY draw LIMIT {size + 1}",
            [pool_id],
        )
        cases: dict[str, list[tuple[int, float, bool]]] = {}
        for item, draw, case, is_taken in rows[:size]:
            cases.setdefault(case, []).append((item, draw / DRAWS, is_taken))
        if len(cases) > CASES_TO_SPREAD_OVER or len(rows) <= size or size >= MOST_KEYS_FOR_CASES:
            break
        size = min(MOST_KEYS_FOR_CASES, size * 6)
    reached, end = list(cases.values()), rows[size][1] / DRAWS if len(rows) > size else 1.0
    if len(reached) > CASES_TO_SPREAD_OVER:
        reached, end = reached[:CASES_TO_SPREAD_OVER], reached[CASES_TO_SPREAD_OVER][0][1]
    firsts = [(first[0], first[1], others[0][1] if others else end) for first, *others in reached]
    keys = [(item, key) for (item, key, is_taken), *_ in reached if not is_taken]
    copies = copies_among(pool_id, [item for item, _ in keys])
    keys = [(item, key) for item, key in keys if item not in copies]
    return Plan(Sweep.Kind.CASES, with_thresholds(keys, count, end), Part(firsts=firsts))


def store(pool_id: int, plan: Plan) -> list[int]:
    """Returns the labelled items that it admits. The caller holds the claim's lock."""
    if not plan.picks:
        return []
    ((sweep,),) = query(
        "INSERT INTO annotation_sweep (pool_id, kind, at, scope, weights, last_entry, last_call) "
        f"VALUES (%s, %s, %s, %s, %s, {HORIZON}) RETURNING id",
        [pool_id, plan.kind.value, sql_time(timezone.now()), plan.part.text, plan.weights],
    )
    items = [pick.item for pick in plan.picks]
    # A label that arrives now then either sees its pick or is seen.
    for pks in chunks(sorted(items)):
        lock_items(pks)
    sql = "SELECT item_id FROM annotation_gold WHERE voters > 0 AND pool_id = %s AND item_id IN "
    found = {item for pks in chunks(items) for (item,) in query(sql + slots(pks), [pool_id, *pks])}
    states = {False: Pick.State.WAITING.value, True: Pick.State.FOUND.value}
    rows = ((item, pool_id, sweep, *keys, states[item in found]) for item, *keys in plan.picks)
    insert("annotation_pick", "item_id, pool_id, sweep_id, key, threshold, state", rows)
    return admit_found(pool_id) if found else []


def drop_unused(
    pool_id: int, now: str, kinds: Collection[str] = FOR_TARGET, *, if_stale: bool = False, with_unbegun: bool = False
) -> int:
    """Takes back the picks at the end of the line that nobody holds or has answered. Nothing rests on them.

    `with_unbegun` adds fresh sweeps of which no pick is held or answered.
    """
    is_unbegun = (
        "kind IN ('fresh', 'heavy') AND NOT EXISTS (SELECT 1 FROM annotation_pick own WHERE own.sweep_id = sweep.id "
        f"AND (own.state IN ('answered', 'skipped') OR {is_held('own.item_id')}) LIMIT 1 OFFSET 0)"
    )
    later = f"pick.id > {last_pick('%s', 'answered')} AND pick.id > {last_pick('%s', 'skipped')}"

    def is_unused(row: tuple[Any, ...]) -> bool:
        kind, is_leased, is_current, is_untouched = row[2:]
        return (kind in kinds or (with_unbegun and is_untouched)) and not is_leased and not (if_stale and is_current)

    dropped, size = 0, 8
    while True:
        rows = query(
            f"SELECT pick.id, sweep_id, kind, {is_held('pick.item_id')}, (last_entry, last_call) = ({HORIZON}), "
            f"{is_unbegun} FROM annotation_pick pick JOIN annotation_sweep sweep ON sweep.id = sweep_id "
            f"WHERE pick.pool_id = %s AND state = 'waiting' AND {later} ORDER BY pick.id DESC LIMIT {size}",
            [now, now, *[pool_id] * 3],
        )
        unused = list(takewhile(is_unused, rows))
        if unused:
            pick, sweep = unused[-1][:2]
            states = [Pick.State.WAITING, Pick.State.FOUND]
            dropped += Pick.objects.filter(pool=pool_id, state__in=states, id__gte=pick).delete()[0]
            Sweep.objects.filter(pool=pool_id, id__gte=sweep, picks=None).only("id").delete()
        if len(unused) < size:
            return dropped
        size *= 8
