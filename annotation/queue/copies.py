"""Finds items that repeat, under another id, a content that the sample has. One label serves them all."""

from collections.abc import Sequence

from eirel.db.sql import chunks, query, slots

# A smaller sample is read whole. A larger one is searched from each content's ids, which can be as many.
MOST_READ = 2000


def copies_among(pool_id: int, items: Sequence[int]) -> set[int]:
    """Those whose content is picked, given, or earlier in the list."""
    digests: dict[int, str] = {}
    for pks in chunks(items):
        digests |= query(
            f"SELECT id, digest FROM judges_item item WHERE id IN {slots(pks)} "
            "AND EXISTS (SELECT 1 FROM judges_item WHERE digest = item.digest AND id <> item.id LIMIT 1 OFFSET 0)",
            pks,
        )
    seen, copies = _taken(pool_id, set(digests.values())) if digests else set(), set()
    for item in filter(digests.__contains__, items):
        if digests[item] in seen:
            copies.add(item)
        seen.add(digests[item])
    return copies


def _taken(pool_id: int, digests: set[str]) -> set[str]:
    picked, given = (
        "annotation_pick WHERE pool_id = %s",
        "annotation_gold WHERE pool_id = %s AND is_sampled AND voters > 0",
    )
    sample = query(
        "SELECT (SELECT digest FROM judges_item WHERE id = item_id) FROM "
        f"(SELECT item_id FROM {picked} UNION ALL SELECT item_id FROM {given} LIMIT {MOST_READ + 1}) sampled",
        [pool_id] * 2,
    )
    if len(sample) <= MOST_READ:
        return {digest for (digest,) in sample}
    is_in = " OR ".join(
        f"EXISTS (SELECT 1 FROM {rows} AND item_id = item.id LIMIT 1 OFFSET 0)" for rows in (picked, given)
    )
    return {
        digest
        for some in chunks(digests)
        for (digest,) in query(
            f"SELECT digest FROM judges_item item WHERE digest IN {slots(some)} AND ({is_in})",
            [*some, pool_id, pool_id],
        )
    }
