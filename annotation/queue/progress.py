"""How far each pool is from its label target."""

from typing import NamedTuple

from annotation.floors import Floors
from annotation.models import Progress
from eirel.db.sql import chunks, insert, query, slots

DEFAULT_TARGET = Floors.judge_validation_min_n
MAX_AUTOMATIC_TARGET = 300
TARGET_STEP = 50


class PoolProgress(NamedTuple):
    pool_id: int
    metric: str
    segment: str
    target: int
    admitted: int
    overlap: int
    ties: int
    # False while its judges have only abstained: no number of labels would then count.
    has_verdicts: bool

    @property
    def overlap_target(self) -> int:
        """The same proportion as the gate's two floors, rounded up."""
        return -(-self.target * Floors.iaa_overlap_min_n // Floors.judge_validation_min_n)

    @property
    def labels_short(self) -> int:
        return max(0, self.target - self.admitted)

    @property
    def second_labels_short(self) -> int:
        return max(0, self.overlap_target - self.overlap)

    @property
    def is_starved(self) -> bool:
        return self.has_verdicts and bool(self.labels_short or self.second_labels_short)


def progress_of(*, segment: str | None = None, pool_id: int | None = None) -> list[PoolProgress]:
    """Counts are cached, and taken again only for pools whose revision has moved."""
    where, parameters = (
        ("pool.id = %s", [pool_id]) if pool_id else ("pool.segment = %s", [segment]) if segment else ("TRUE", [])
    )
    rows = query(
        f"SELECT pool.id, metric, segment, COALESCE(target, {DEFAULT_TARGET}), COALESCE(admitted, 0), "
        "COALESCE(overlap, 0), COALESCE(ties, 0), label_revision + verdict_revision, COALESCE(counted_revision, 0), "
        "COALESCE(admitted, 0) > 0 OR EXISTS (SELECT 1 FROM annotation_membership own "
        "CROSS JOIN judges_subjectspend spend "
        "WHERE own.pool_id = pool.id AND spend.subject_id = own.subject_id AND verdicts > 0 LIMIT 1 OFFSET 0) "
        f"FROM annotation_pool pool LEFT JOIN annotation_progress ON pool_id = pool.id WHERE {where}",
        parameters,
    )
    fresh = _recount({row[0]: row[7] for row in rows if row[7] != row[8]})
    return [PoolProgress._make((*row[:4], *fresh.get(row[0], row[4:7]), bool(row[9]))) for row in rows]


def _recount(revisions: dict[int, int]) -> dict[int, tuple[int, int, int]]:
    counts = dict.fromkeys(revisions, (0, 0, 0))
    for pools in chunks(revisions):
        for pool, admitted, overlap, ties in query(
            """SELECT pool_id,
                COUNT(*) FILTER (WHERE majority <> '' AND (
                    SELECT has_verdict FROM annotation_entry WHERE item_id = gold.item_id AND pool_id = gold.pool_id)),
                COUNT(*) FILTER (WHERE voters > 1),
                COUNT(*) FILTER (WHERE voters > 1 AND majority = '')
            FROM annotation_gold gold WHERE is_sampled AND pool_id IN """
            + f"{slots(pools)} GROUP BY pool_id",
            pools,
        ):
            counts[pool] = admitted, overlap, ties
    insert(
        "annotation_progress",
        "pool_id, target, admitted, overlap, ties, counted_revision",
        [(pool, DEFAULT_TARGET, *counts[pool], revision) for pool, revision in sorted(revisions.items())],
        "ON CONFLICT (pool_id) DO UPDATE SET admitted = excluded.admitted, overlap = excluded.overlap, "
        "ties = excluded.ties, counted_revision = excluded.counted_revision",
    )
    return counts


def set_target(pool_id: int, target: int) -> None:
    Progress.objects.update_or_create(pool_id=pool_id, defaults={"target": target})


def ask_for_more_labels(pool_id: int, *, ceiling: int | None = MAX_AUTOMATIC_TARGET) -> None:
    """Reopens the queue for a pool that has met its target."""
    (progress,) = progress_of(pool_id=pool_id)
    # Labels past the target would otherwise swallow the raise.
    steps = (progress.admitted - progress.target) // TARGET_STEP + 1
    target = progress.target + steps * TARGET_STEP
    target = min(target, ceiling or target)
    if not progress.is_starved and target > progress.admitted:
        set_target(pool_id, target)
