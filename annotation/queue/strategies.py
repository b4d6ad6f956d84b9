"""Which items to offer. Each query walks an index from a random point, so its time ignores the ledger's size.

A subquery that ends in OFFSET 0 stays a look-up for each row. PostgreSQL would otherwise be free to read
the whole table for it, and does whenever its statistics are stale.
"""

import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db import connection

from annotation.labels.pools import DRAW_BITS, new_draw
from annotation.queue.progress import PoolProgress, progress_of
from eirel.db.sql import chunks, query, slots
from judges.models.ledger import IS_LATEST

SUBJECTS_AT_ONCE = 50
# Each with its partial index, which SQLite uses only where a query repeats the condition.
ABSTAINED = ("is_evidence AND label = ''", "verdict_abstained")
SPLIT = ("is_split", "verdict_split")
IS_TIE = "majority = '' AND voters > 1"
IS_LONE = "voters = 1"
ENTRY_GOLD = "SELECT 1 FROM annotation_gold WHERE item_id = entry.item_id AND pool_id = entry.pool_id AND voters > 0"
HARD_REASON = "hard_cases: chosen for review; labels on it stay out of the agreement figures"


def _is_free(item: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM annotation_lease WHERE item_id = {item} AND expires_at > %s LIMIT 1 OFFSET 0)"


def _is_own(item: str) -> str:
    return f"EXISTS (SELECT 1 FROM annotation_label WHERE item_id = {item} AND annotator = %s LIMIT 1 OFFSET 0)"


def _can_be_shown(item: str, pool: str | None = None) -> str:
    entry = f"item_id = {item} AND draw IS NOT NULL" + (f" AND pool_id = {pool}" if pool else "")
    return f"EXISTS (SELECT 1 FROM annotation_entry WHERE {entry} LIMIT 1 OFFSET 0)"


@dataclass
class Picks:
    """One claim's choice, as it grows."""

    count: int
    annotator: str
    # As SQL text. Leases that end by then are free.
    now: str
    skipped: Collection[int] = ()
    # Each item, with why it is offered.
    reasons: dict[int, str] = field(default_factory=dict)
    # Hard cases with labels that the random pick came upon, which admits them whether or not it offers them.
    reached: set[int] = field(default_factory=set)

    @property
    def room(self) -> int:
        return self.count - len(self.reasons)

    def offer(self, item: int, reason: str) -> None:
        if item not in self.skipped:
            self.reasons.setdefault(item, reason)

    def fill(self, items: Iterator[int], reason: str, most: int | None = None) -> None:
        goal = len(self.reasons) + min(self.room, self.room if most is None else most)
        while len(self.reasons) < goal and (item := next(items, None)) is not None:
            self.offer(item, reason)


def _around(sql: str, parameters: list[Any], page: int) -> Iterator[tuple[Any, ...]]:
    """Rows in the order of `draw`, their first column: from a random point to the end, then from 0."""
    start = new_draw()
    for low, high in ((start, 2**DRAW_BITS), (0, start)):
        size = page
        while True:
            rows = query(f"{sql} AND draw >= %s AND draw < %s ORDER BY draw LIMIT {size}", [*parameters, low, high])
            yield from rows
            if len(rows) < size:
                break
            low, size = rows[-1][0] + 1, min(2 * size, 1000)


def pick_starved(picks: Picks, segment: str | None) -> None:
    starved = [pool for pool in progress_of(segment=segment) if pool.is_starved]
    starved.sort(key=lambda pool: (pool.admitted, pool.overlap, pool.segment, pool.metric))
    promising: set[int] | None = None
    for pool in starved:
        if (room := picks.room) and (promising is None or pool.pool_id in promising):
            _pick_from(picks, pool)
            # Small pools stay starved after they run dry, and may be many. One query finds all of them.
            if picks.room == room and promising is None:
                promising = _not_dry(picks, [pool.pool_id for pool in starved])


def _pick_from(picks: Picks, pool: PoolProgress) -> None:
    # The same words for every pick, and ties count as labelled: either would tell that people disagreed.
    labelled = pool.admitted + pool.ties
    reason = (
        f"starved_segments: this segment's gold set for {pool.metric} holds {labelled} of {pool.target} "
        f"labelled items, and {pool.overlap} of {pool.overlap_target} labelled by two people"
    )
    if pool.ties:
        picks.fill(_labelled(picks, pool, IS_TIE), reason)
    if pool.second_labels_short and pool.admitted:
        picks.fill(_labelled(picks, pool, IS_LONE), reason, pool.second_labels_short)
    picks.fill(_new(picks, pool), reason)


def _not_dry(picks: Picks, pool_ids: list[int]) -> set[int]:
    sources = [_new_rows("pool.id"), _labelled_rows("pool.id", IS_TIE), _labelled_rows("pool.id", IS_LONE)]
    has_any = " OR ".join(f"(SELECT draw {rows} AND draw >= 0 ORDER BY draw LIMIT 1) IS NOT NULL" for rows in sources)
    parameters = [picks.now, *[picks.annotator, picks.now] * 2]
    return {
        pool
        for some in chunks(pool_ids)
        for (pool,) in query(
            f"SELECT id FROM annotation_pool pool WHERE id IN {slots(some)} AND ({has_any})", [*some, *parameters]
        )
    }


def _labelled_rows(pool: str, condition: str) -> str:
    return (
        f"FROM annotation_gold gold WHERE pool_id = {pool} AND {condition} AND is_sampled "
        f"AND NOT {_is_own('gold.item_id')} AND {_is_free('gold.item_id')} "
        f"AND {_can_be_shown('gold.item_id', 'gold.pool_id')}"
    )


def _labelled(picks: Picks, pool: PoolProgress, condition: str) -> Iterator[int]:
    sql = f"SELECT draw, item_id {_labelled_rows('%s', condition)}"
    for _, item in _around(sql, [pool.pool_id, picks.annotator, picks.now], picks.room):
        yield item


def _new_rows(pool: str) -> str:
    return (
        f"FROM annotation_entry entry WHERE pool_id = {pool} AND {_is_free('entry.item_id')} "
        f"AND NOT EXISTS ({ENTRY_GOLD} AND is_sampled LIMIT 1 OFFSET 0)"
    )


def _new(picks: Picks, pool: PoolProgress) -> Iterator[int]:
    sql = f"SELECT draw, item_id, EXISTS ({ENTRY_GOLD} LIMIT 1 OFFSET 0), {_is_own('entry.item_id')} {_new_rows('%s')}"
    parameters = [picks.annotator, pool.pool_id, picks.now]
    for _, item, has_labels, is_own in _around(sql, parameters, picks.room):
        if has_labels:
            picks.reached.add(item)
        # Passing over one's own hard cases without admitting them would leave the sample too easy.
        if not is_own:
            yield item


def pick_hard(picks: Picks, segment: str | None) -> None:
    """Abstentions first, then verdicts outside the accept region, which weigh the same, then splits."""
    ((last_id,),) = query("SELECT COALESCE(MAX(id), 0) FROM judges_item")
    in_segment, parameters = ("WHERE segment = %s", [segment]) if segment else ("", [])
    subjects = [subject for (subject,) in query(f"SELECT id FROM judges_subject {in_segment}", parameters)]
    random.shuffle(subjects)

    def items() -> Iterator[int]:
        yield from _hard(picks, subjects, *ABSTAINED, last_id)
        yield from _unsure(picks, subjects)
        yield from _hard(picks, subjects, *SPLIT, last_id)

    picks.fill(items(), HARD_REASON)


def _hard(picks: Picks, subjects: list[str], is_hard: str, index: str, last_id: int) -> Iterator[int]:
    first = f"SELECT MIN(item_id) FROM judges_verdict {_by(index)} WHERE subject_id = subject.id AND {is_hard}"
    start = random.randint(0, last_id)
    for some in _those_with(subjects, f"({first}) IS NOT NULL"):
        for part in (f"item_id >= {start}", f"item_id < {start}"):
            yield from _offerable(picks, [*some], f"{is_hard} AND {part}", [], index, "item_id")


def _unsure(picks: Picks, subjects: list[str]) -> Iterator[int]:
    least = "(SELECT MIN(confidence) FROM judges_verdict WHERE subject_id = subject.id AND confidence IS NOT NULL)"
    for some in _those_with(subjects, f"accept_threshold IS NOT NULL AND {least} < accept_threshold"):
        for subject, threshold in some.items():
            yield from _offerable(
                picks, [subject], "NOT swapped AND confidence < %s", [threshold], "verdict_by_confidence", "confidence"
            )


def _those_with(subjects: list[str], condition: str) -> Iterator[dict[str, float | None]]:
    """Groups of subjects, with their thresholds. MAX and MIN read one end of an index, and never scan."""
    for some in chunks(subjects, SUBJECTS_AT_ONCE):
        sql = f"SELECT id, accept_threshold FROM judges_subject subject WHERE id IN {slots(some)} AND {condition}"
        if found := dict(query(sql, some)):
            yield found


def _by(index: str) -> str:
    """SQLite has no statistics here, and would sometimes walk every verdict by another index."""
    return f"INDEXED BY {index}" if connection.vendor == "sqlite" else ""


def _offerable(
    picks: Picks, subjects: list[str], condition: str, values: list[Any], index: str, order: str
) -> Iterator[int]:
    """Items by their standing verdicts. One can have several, so it asks until it runs out."""
    item = "judges_verdict.item_id"
    while True:
        taken, room = [0, *picks.reasons, *picks.skipped], picks.room
        rows = query(
            f"SELECT item_id FROM judges_verdict {_by(index)} WHERE subject_id IN {slots(subjects)} AND {condition} "
            f"AND item_id NOT IN {slots(taken)} AND NOT {_is_own(item)} AND {_is_free(item)} "
            f"AND {_can_be_shown(item)} AND {IS_LATEST} ORDER BY subject_id, {order} LIMIT {room}",
            [*subjects, *values, *taken, picks.annotator, picks.now],
        )
        yield from (found for (found,) in rows)
        if len(rows) < room:
            return
