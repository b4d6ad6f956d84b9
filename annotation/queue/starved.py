"""The `starved_segments` strategy: the fair sample, from the pool that has the fewest labels."""

from annotation.queue import sweeps
from annotation.queue.offers import Offers, can_be_shown, may_have
from annotation.queue.progress import PoolProgress, with_fresh_picks
from eirel.db.sql import chunks, query, slots

IS_TIE = "majority = '' AND voters > 1"
IS_LONE = "voters = 1"
_KIND = "(SELECT kind FROM annotation_sweep WHERE id = sweep_id)"
IS_ASKED = f"{_KIND} = 'ask'"
IS_NEWEST = "id >= (SELECT MIN(id) FROM annotation_pick WHERE sweep_id = (SELECT MAX(id) FROM annotation_sweep))"
IS_WANTED_PAST_TARGET = f"(id < {sweeps.last_pick('pick.pool_id', 'answered')} OR {_KIND} NOT IN {sweeps.FOR_TARGET})"


def offer_starved(offers: Offers, segment: str | None) -> None:
    pools = [pool for pool in with_fresh_picks(offers.now, segment=segment) if pool.is_open]
    pools.sort(key=lambda pool: (not pool.asked, pool.labelled, pool.overlap, pool.segment, pool.metric))
    promising: set[int] | None = None
    served = set()
    for pool in pools:
        if (room := offers.room) and (promising is None or pool.pool_id in promising):
            _offer_from(offers, pool)
            if offers.room < room:
                served.add(pool.segment)
            # Small pools stay starved after they run dry, and may be many. One query finds all of them.
            elif promising is None:
                promising = _not_dry(offers, [pool.pool_id for pool in pools])
        elif not room and pool.segment in served and pool.labels_short > pool.waiting:
            _keep_step(offers, pool)


def _offer_from(offers: Offers, pool: PoolProgress) -> None:
    # The same words for every item, with counts that neither a verdict nor a disagreement can move.
    reason = (
        f"starved_segments: this segment's gold set for {pool.metric} holds {pool.labelled} of {pool.target} "
        f"labelled items, and {pool.overlap} of {pool.overlap_target} labelled by two people"
    )
    if pool.ties:
        offers.fill(_labelled(offers, pool, IS_TIE), reason)
    if pool.missing:
        offers.fill(_picked(offers, pool, "skipped"), reason)
    if pool.asked:
        offers.fill(_picked(offers, pool, "waiting", IS_ASKED), reason)
    if pool.second_labels_short and pool.labelled:
        recent = f" AND first_at >= {pool.since}" if pool.recent_seconds_short else ""
        offers.fill(_labelled(offers, pool, IS_LONE + recent), reason, pool.second_labels_short)
    if pool.labels_short:
        _offer_for_target(offers, pool, reason)
    else:
        offers.fill(_picked(offers, pool, "waiting", IS_WANTED_PAST_TARGET), reason)


def _offer_for_target(offers: Offers, pool: PoolProgress, reason: str) -> None:
    waiting = pool.waiting
    if waiting:
        # Picks that were made before the latest traffic came would leave it out.
        is_within_target = not offers.is_trimmed or waiting <= pool.labels_short
        waiting -= sweeps.drop_unused(pool.pool_id, offers.now, if_stale=is_within_target)
        offers.fill(_picked(offers, pool, "waiting"), reason)
    count = offers.room
    while offers.room and (short := pool.labels_short - waiting if offers.is_trimmed else count) > 0:
        plan = _plan(pool, waiting, min(count, short))
        if not plan.picks:
            return
        admitted = sweeps.store(pool.pool_id, plan)
        offers.fill(_picked(offers, pool, "waiting", IS_NEWEST), reason)
        # Those that were labelled already can take a second opinion.
        for pks in chunks(admitted):
            offers.fill(_labelled(offers, pool, f"item_id IN ({','.join(map(str, pks))})"), reason)
        waiting, count = waiting + len(plan.picks), 2 * count


def _plan(pool: PoolProgress, waiting: int, count: int) -> sweeps.Plan:
    if pool.labelled + waiting < sweeps.CASES_TO_SPREAD_OVER and pool.labels_short > waiting:
        plan = sweeps.plan_cases(pool.pool_id, pool.labels_short - waiting)
        if plan.picks:
            return plan
    return sweeps.plan_next(pool.pool_id, count)


def _keep_step(offers: Offers, pool: PoolProgress) -> None:
    """A person labels an item on all its metrics at once. Their pools share its key, and so pick it as well."""
    pks, waiting = list(offers.reasons), pool.waiting
    waiting -= waiting and sweeps.drop_unused(pool.pool_id, offers.now, if_stale=True)
    sql = (
        f"SELECT 1 FROM annotation_entry entry WHERE pool_id = %s AND item_id IN {slots(pks)} AND NOT {sweeps.IS_TAKEN}"
    )
    # Once for the spread over cases, and once for the rest.
    for _ in range(2):
        if count := len(query(sql, [pool.pool_id, *pks])):
            plan = _plan(pool, waiting, count)
            sweeps.store(pool.pool_id, plan)
            waiting += len(plan.picks)
            if plan.kind != "cases":
                return


def _picked_rows(pool: str, state: str) -> str:
    return (
        f"FROM annotation_pick pick WHERE pool_id = {pool} AND state = '{state}' "
        f"AND {may_have('pick.item_id', 'pick.pool_id')}"
    )


def _picked(offers: Offers, pool: PoolProgress, state: str, condition: str = "TRUE") -> list[int]:
    sql = f"SELECT item_id {_picked_rows('%s', state)} AND {condition} ORDER BY id LIMIT {offers.enough}"
    return [item for (item,) in query(sql, [pool.pool_id, *offers.values])] if offers.room else []


def _labelled_rows(pool: str, condition: str) -> str:
    return (
        f"FROM annotation_gold gold WHERE pool_id = {pool} AND {condition} AND is_sampled "
        f"AND {may_have('gold.item_id', 'gold.pool_id')} AND {can_be_shown('gold.item_id', 'gold.pool_id')}"
    )


def _labelled(offers: Offers, pool: PoolProgress, condition: str) -> list[int]:
    sql = f"SELECT item_id {_labelled_rows('%s', condition)} ORDER BY draw LIMIT {offers.enough}"
    return [item for (item,) in query(sql, [pool.pool_id, *offers.values])] if offers.room else []


def _not_dry(offers: Offers, pool_ids: list[int]) -> set[int]:
    unpicked = f"FROM annotation_entry entry WHERE pool_id = pool.id AND NOT {sweeps.IS_TAKEN}"
    by_key = [unpicked, _labelled_rows("pool.id", IS_TIE), _labelled_rows("pool.id", IS_LONE)]
    firsts = [f"SELECT draw {rows} AND draw >= 0 ORDER BY draw" for rows in by_key]
    firsts += [f"SELECT id {_picked_rows('pool.id', state)} ORDER BY id" for state in ("waiting", "skipped")]
    has_any = " OR ".join(f"({first} LIMIT 1) IS NOT NULL" for first in firsts)
    return {
        pool
        for some in chunks(pool_ids)
        for (pool,) in query(
            f"SELECT id FROM annotation_pool pool WHERE id IN {slots(some)} AND ({has_any})",
            [*some, *offers.values * 4],
        )
    }
