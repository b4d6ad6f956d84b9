"""Finds items that repeat, under another id, a content that the sample has. One label serves them all."""

from collections.abc import Sequence

from django.db.models import OuterRef

from annotation.models import Gold, Pick
from eirel.db.expressions import LookedUp
from eirel.db.sql import chunks, query, slots
from judges.models import Item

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
    sampled = Pick.objects.filter(pool=pool_id), Gold.objects.filter(pool=pool_id, is_sampled=True, voters__gt=0)
    picked, given = (rows.values_list("item__digest", flat=True) for rows in sampled)
    if len(sample := picked.union(given, all=True)[: MOST_READ + 1]) <= MOST_READ:
        return set(sample)
    is_picked, is_given = (LookedUp(rows.filter(item=OuterRef("id"))) for rows in sampled)
    found = Item.objects.filter(is_picked | is_given).values_list("digest", flat=True)
    return {digest for some in chunks(digests) for digest in found.filter(digest__in=some)}
