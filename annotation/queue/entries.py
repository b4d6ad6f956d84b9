"""Follows the ledger: each judged item enters its pool, where the queue can pick it."""

from collections import defaultdict

from annotation.labels.pools import Revisions, ensure_pools, new_draw, pool_id_of
from annotation.models import Membership
from eirel.db.bulk import counting
from eirel.db.sql import chunks, insert, query, slots
from judges.ledger import StoredItem, Written
from judges.models import Purpose


def enter(written: Written) -> None:
    if written.subjects:
        ensure_pools((key.metric, key.segment) for key in written.subjects)
        memberships = [Membership(subject_id=key.id, pool_id=pool_id_of(key)) for key in written.subjects]
        Membership.objects.bulk_create(memberships, ignore_conflicts=True)
    evidence = [(item, verdict) for item, verdict in written.verdicts if verdict.is_evidence]
    entries: dict[tuple[StoredItem, int], bool] = defaultdict(bool)
    for item, verdict in evidence:
        entries[item, pool_id_of(verdict.subject)] |= bool(verdict.label) and not verdict.swapped
    insert(
        "annotation_entry",
        "item_id, pool_id, has_verdict, draw",
        (
            (item.pk, pool, has_verdict, new_draw() if item.has_content else None)
            for (item, pool), has_verdict in entries.items()
        ),
        "ON CONFLICT (item_id, pool_id) DO UPDATE SET draw = COALESCE(annotation_entry.draw, excluded.draw), "
        "has_verdict = annotation_entry.has_verdict OR excluded.has_verdict",
    )
    labelled = {
        item_pk
        for pks in chunks({item.pk for item, _ in evidence})
        for (item_pk,) in query(f"SELECT item_id FROM annotation_gold WHERE item_id IN {slots(pks)}", pks)
    }
    with counting(Revisions) as revisions:
        # Live swaps are left out, or steady traffic would start a run on every tick.
        revisions.subjects_with_new_evidence.update(
            verdict.subject
            for item, verdict in evidence
            if item.pk in labelled or (verdict.swapped and verdict.purpose != Purpose.LIVE)
        )
