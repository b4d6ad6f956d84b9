"""How far each pool is from the labels that it wants."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import NamedTuple

import orjson
from django.conf import settings
from django.utils import timezone

from annotation.floors import Floors
from annotation.labels.pools import micros
from annotation.models import Gold, Progress
from annotation.queue import sweeps
from annotation.queue.frames import frame_of
from annotation.queue.freshness import fresh_plans, this_week
from annotation.queue.parts import Frame
from eirel.accounts.audit import audit
from eirel.db.sql import atomically, query, sql_time, take_turns, walk_indexes
from eirel.values.formats import json_text

DEFAULT_TARGET = Floors.judge_validation_min_n
MAX_AUTOMATIC_TARGET = 300
TARGET_STEP = 50

_PICKS = "SELECT COUNT(*) FROM annotation_pick pick WHERE pick.pool_id = pool.id AND state"
_LAST_ANSWERED = sweeps.last_pick("pool.id", "answered")
_WAITING = (
    "SELECT COALESCE(SUM((SELECT COUNT(*) FROM annotation_pick WHERE sweep_id = sweep.id AND state = 'waiting' "
    f"AND id > {_LAST_ANSWERED})), 0) FROM annotation_sweep sweep WHERE sweep.pool_id = pool.id AND kind"
)
# Every claim reads this, in one statement for all its pools.
_PROGRESS = f"""
    SELECT pool.id, metric, segment, COALESCE(target, {DEFAULT_TARGET}), admitted, overlap, ties,
        admitted > 0 OR EXISTS (SELECT 1 FROM annotation_membership own CROSS JOIN judges_subjectspend spend
            WHERE own.pool_id = pool.id AND spend.subject_id = own.subject_id AND verdicts > 0 LIMIT 1 OFFSET 0),
        labelled, CAST(({_WAITING} IN ('fresh', 'heavy')) AS INTEGER), CAST(({_WAITING} = 'ask') AS INTEGER),
        ({_PICKS} = 'skipped') + ({_PICKS} = 'waiting' AND id < {_LAST_ANSWERED}),
        ({_PICKS} IN ('waiting', 'found')), since,
        label_revision, traffic_revision, given_revision, planned_for
    FROM annotation_pool pool LEFT JOIN annotation_progress ON pool_id = pool.id"""


class PoolProgress(NamedTuple):
    pool_id: int
    metric: str
    segment: str
    target: int
    # Never show it to an annotator: it stands still when a judge has abstained, and falls in a tie.
    admitted: int
    overlap: int
    ties: int
    # False while its judges have only abstained: no number of labels would then count.
    has_verdicts: bool
    labelled: int = 0
    # Labels that are due on traffic that the sample lacks.
    fresh_short: int = 0
    # Labels that an ask still waits for.
    asked: int = 0
    # Picks that were skipped or passed over.
    missing: int = 0
    # Picks that are neither answered nor skipped.
    waiting: int = 0
    since: int | None = None
    # Second labels that are due on the items from `since` on.
    recent_seconds_short: int = 0

    @property
    def overlap_target(self) -> int:
        """The same proportion as the gate's two floors, rounded up."""
        return -(-self.target * Floors.iaa_overlap_min_n // Floors.judge_validation_min_n)

    @property
    def labels_short(self) -> int:
        return max(0, self.target - self.admitted)

    @property
    def second_labels_short(self) -> int:
        return max(self.recent_seconds_short, self.overlap_target - self.overlap)

    @property
    def takes_labels(self) -> bool:
        return bool(self.has_verdicts and self.target)

    @property
    def is_starved(self) -> bool:
        return self.takes_labels and bool(self.labels_short or self.second_labels_short or self.fresh_short)

    @property
    def is_open(self) -> bool:
        """Whether the queue wants anything at all."""
        return self.is_starved or (self.takes_labels and bool(self.asked or self.missing or self.ties))


def progress_of(*, segment: str | None = None, pool_id: int | None = None) -> list[PoolProgress]:
    """It writes nothing. Fresh labels count from when a claim or `plan_fresh_picks` has picked their items."""
    return [pool for pool, _ in _read(segment, pool_id)]


def plan_fresh_picks(pool_id: int | None = None) -> None:
    """Picks what new traffic calls for, so that readers see it before anybody claims."""
    for pool, stale in _read(None, pool_id):
        if stale:
            atomically(partial(_plan_in_turn, pool.pool_id))


def _plan_in_turn(pool_id: int) -> None:
    take_turns("claim")
    walk_indexes()
    with_fresh_picks(sql_time(timezone.now()), pool_id=pool_id)


def with_fresh_picks(now: str, *, segment: str | None = None, pool_id: int | None = None) -> list[PoolProgress]:
    """The caller holds the claim's lock."""
    pools = []
    for pool, stale in _read(segment, pool_id):
        if stale:
            _plan(pool, stale, now)
        pools += progress_of(pool_id=pool.pool_id) if stale else [pool]
    return pools


class Stale(NamedTuple):
    given_revision: int
    state: str


def _read(segment: str | None, pool_id: int | None) -> Iterator[tuple[PoolProgress, Stale | None]]:
    """Each pool, and how it stands if its fresh picks were planned for another state."""
    where, parameters = (
        ("pool.id = %s", [pool_id]) if pool_id else ("pool.segment = %s", [segment]) if segment else ("TRUE", [])
    )
    weekly = this_week(), settings.FRESH_LABELS_PER_WEEK
    for *row, labels, traffic, given, planned_for in query(f"{_PROGRESS} WHERE {where}", parameters):
        pool = PoolProgress(*row)._replace(has_verdicts=bool(row[7]))
        state = [traffic, given, pool.target, *weekly]
        if pool.since is not None:
            state += [pool.since, labels]
            pool = pool._replace(recent_seconds_short=_recent_seconds_short(pool.pool_id, pool.since))
        # Until the target is met, the picks for it are fresh anyway.
        is_stale = pool.takes_labels and not pool.labels_short and json_text(state) != planned_for
        yield pool, Stale(given, json_text(state)) if is_stale else None


def _plan(pool: PoolProgress, stale: Stale, now: str) -> None:
    stored = Progress.objects.filter(pool=pool.pool_id, frame_revision=stale.given_revision).exclude(frame="")
    text = stored.values_list("frame", flat=True).first()
    frame = Frame(**orjson.loads(text)) if text else frame_of(pool.pool_id)
    # Or picks would pile up while traffic grows and nobody labels.
    sweeps.drop_unused(pool.pool_id, now, with_unbegun=True)
    for plan in fresh_plans(pool.pool_id, pool.target, frame, pool.since):
        sweeps.store(pool.pool_id, plan)
    update_progress(pool.pool_id, planned_for=stale.state, frame=json_text(frame), frame_revision=stale.given_revision)


def _recent_seconds_short(pool_id: int, since: int) -> int:
    recent, floor = Gold.objects.filter(pool=pool_id, is_sampled=True, first_at__gte=since), Floors.iaa_overlap_min_n
    short = floor - recent.filter(voters__gt=1)[:floor].count()
    return short and recent.filter(voters=1)[:short].count()


def update_progress(pool_id: int, **fields: int | str | None) -> None:
    Progress.objects.bulk_create(
        [Progress(pool_id=pool_id, **fields)], update_conflicts=True, update_fields=fields, unique_fields=["pool"]
    )


def set_target(pool_id: int, target: int) -> None:
    update_progress(pool_id, target=target)


def ask_for_more_labels(
    pool_id: int, *, ceiling: int | None = MAX_AUTOMATIC_TARGET, at_least: int = 0, reason: str = ""
) -> None:
    """Raises a target that has been met, or by enough for `at_least` more admitted items. A target of 0 stays."""
    (pool,) = progress_of(pool_id=pool_id)
    if at_least:
        target = pool.admitted + at_least
    elif pool.labels_short or pool.second_labels_short:
        return
    else:
        # Labels past the target would otherwise swallow the raise.
        target = pool.target + ((pool.admitted - pool.target) // TARGET_STEP + 1) * TARGET_STEP
        target = min(target, ceiling or target)
    if pool.target and target > max(pool.admitted, pool.target):
        set_target(pool_id, target)
        where = {"metric": pool.metric, "segment": pool.segment}
        audit("validation", "target_set", **where, was=pool.target, target=target, reason=reason)


def ask_for_labels_since(pool_id: int, since: datetime) -> None:
    """The items that were first called from then on must meet the floors by themselves."""
    update_progress(pool_id, since=micros(since))
    plan_fresh_picks(pool_id)
