"""Which items to offer. Each query walks an index from a random point, so its time ignores the ledger's size.

A subquery that ends in OFFSET 0 stays a look-up for each row. PostgreSQL would otherwise be free to read
the whole table for it, and does whenever its statistics are stale.
"""

import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from annotation.progress import PoolProgress, progress_of
from eirel.db import chunks, query, slots
from judges.ledger import DRAW_BITS, new_draw
from judges.models.ledger import IS_STANDING

HARD_REASON = "hard_cases: chosen for review; labels on it stay out of the agreement figures"


def _is_free(item: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM annotation_lease WHERE item_id = {item} AND expires_at > %s LIMIT 1 OFFSET 0)"


def _is_own(item: str) -> str:
    return f"EXISTS (SELECT 1 FROM annotation_label WHERE item_id = {item} AND annotator = %s LIMIT 1 OFFSET 0)"


def _can_be_shown(item: str, pool: str) -> str:
    entry = f"item_id = {item} AND pool_id = {pool} AND draw IS NOT NULL"
    return f"EXISTS (SELECT 1 FROM judges_entry WHERE {entry} LIMIT 1 OFFSET 0)"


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


def _around(sql: str, parameters: list[Any], key: str, start: int, end: int, page: int) -> Iterator[tuple[Any, ...]]:
    """Rows in the order of `key`, their first column: from `start` up to `end`, then from 0."""
    for low, high in ((start, end), (0, start)):
        size = page
        while True:
            rows = query(f"{sql} AND {key} >= %s AND {key} < %s ORDER BY {key} LIMIT {size}", [*parameters, low, high])
            yield from rows
            if len(rows) < size:
                break
            low, size = rows[-1][0] + 1, min(2 * size, 1000)


def pick_starved(picks: Picks, segment: str | None) -> None:
    starved = [pool for pool in progress_of(segment=segment) if pool.is_starved]
    for pool in sorted(starved, key=lambda pool: (pool.admitted, pool.overlap, pool.segment, pool.metric)):
        if not picks.room:
            return
        # The same words for every pick, and ties count as labelled: either would tell that people disagreed.
        labelled = pool.admitted + pool.ties
        reason = (
            f"starved_segments: this segment's gold set for {pool.metric} holds {labelled} of {pool.target} "
            f"labelled items, and {pool.overlap} of {pool.overlap_target} labelled by two people"
        )
        if pool.ties:
            picks.fill(_labelled(picks, pool, "majority = '' AND voters > 1"), reason)
        if pool.second_labels_short and pool.admitted:
            picks.fill(_labelled(picks, pool, "voters = 1"), reason, pool.second_labels_short)
        picks.fill(_new(picks, pool), reason)


def _labelled(picks: Picks, pool: PoolProgress, condition: str) -> Iterator[int]:
    sql = (
        f"SELECT draw, item_id FROM annotation_gold gold WHERE pool_id = %s AND {condition} AND is_sampled "
        f"AND NOT {_is_own('gold.item_id')} AND {_is_free('gold.item_id')} "
        f"AND {_can_be_shown('gold.item_id', 'gold.pool_id')}"
    )
    for _, item in _around(
        sql, [pool.pool_id, picks.annotator, picks.now], "draw", new_draw(), 2**DRAW_BITS, picks.room
    ):
        yield item


def _new(picks: Picks, pool: PoolProgress) -> Iterator[int]:
    gold = "SELECT 1 FROM annotation_gold WHERE item_id = entry.item_id AND pool_id = entry.pool_id AND voters > 0"
    sql = (
        f"SELECT draw, item_id, EXISTS ({gold} LIMIT 1 OFFSET 0), {_is_own('entry.item_id')} "
        f"FROM judges_entry entry WHERE pool_id = %s AND {_is_free('entry.item_id')} "
        f"AND NOT EXISTS ({gold} AND is_sampled LIMIT 1 OFFSET 0)"
    )
    parameters = [picks.annotator, pool.pool_id, picks.now]
    for _, item, has_labels, is_own in _around(sql, parameters, "draw", new_draw(), 2**DRAW_BITS, picks.room):
        if has_labels:
            picks.reached.add(item)
        # Passing over one's own hard cases without admitting them would leave the sample too easy.
        if not is_own:
            yield item


def pick_hard(picks: Picks, segment: str | None) -> None:
    """Abstentions first, then verdicts outside the accept region, which weigh the same, then splits."""
    ((last_id,),) = query("SELECT COALESCE(MAX(id), 0) FROM judges_verdict")
    in_segment, parameters = ("WHERE segment = %s", [segment]) if segment else ("", [])
    subjects = [subject for (subject,) in query(f"SELECT id FROM judges_subject {in_segment}", parameters)]
    random.shuffle(subjects)
    hard = "FROM judges_verdict WHERE subject_id = subject.id AND hardness > 0"
    unsure = "FROM judges_verdict WHERE subject_id = subject.id AND confidence IS NOT NULL"

    def items() -> Iterator[int]:
        # MAX and MIN each read one end of an index, which no planner can mistake for a scan.
        for subject, pool, _ in _those_with(subjects, f"(SELECT MAX(hardness) {hard}) = 2"):
            yield from _hard(picks, subject, pool, 2, last_id)
        below = f"accept_threshold IS NOT NULL AND (SELECT MIN(confidence) {unsure}) < accept_threshold"
        for subject, pool, threshold in _those_with(subjects, below):
            yield from _unsure(picks, subject, pool, threshold)
        for subject, pool, _ in _those_with(subjects, f"(SELECT MIN(hardness) {hard}) = 1"):
            yield from _hard(picks, subject, pool, 1, last_id)

    picks.fill(items(), HARD_REASON)


def _those_with(subjects: list[str], condition: str) -> Iterator[tuple[Any, ...]]:
    for some in chunks(subjects, 100):
        sql = f"SELECT id, pool_id, accept_threshold FROM judges_subject subject WHERE id IN {slots(some)}"
        rows = query(f"{sql} AND {condition}", some)
        yield from random.sample(rows, len(rows))


OFFERABLE_VERDICT = (
    f"subject_id = %s AND NOT {_is_own('judges_verdict.item_id')} AND {_is_free('judges_verdict.item_id')} "
    f"AND {_can_be_shown('judges_verdict.item_id', '%s')} AND {IS_STANDING}"
)


def _hard(picks: Picks, subject: str, pool: int, hardness: int, last_id: int) -> Iterator[int]:
    # SQLite uses a partial index only where the query repeats its condition.
    sql = f"SELECT id, item_id FROM judges_verdict WHERE hardness > 0 AND hardness = {hardness} AND {OFFERABLE_VERDICT}"
    parameters = [subject, picks.annotator, picks.now, pool]
    for _, item in _around(sql, parameters, "id", random.randint(0, last_id), last_id + 1, picks.room):
        yield item


def _unsure(picks: Picks, subject: str, pool: int, threshold: float) -> Iterator[int]:
    for (item,) in query(
        f"SELECT item_id FROM judges_verdict WHERE confidence < %s AND NOT swapped AND {OFFERABLE_VERDICT} "
        f"ORDER BY confidence LIMIT {picks.count + len(picks.skipped)}",
        [threshold, subject, picks.annotator, picks.now, pool],
    ):
        yield item
