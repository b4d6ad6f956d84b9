"""Follows the ledger: each judged item enters its pool, where the queue can pick it.

Every call draws a random key, and an item keeps the least, in all of its pools. This runs inside each
write to the ledger, hence the SQL.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef

from annotation.labels.pools import Revisions, arrivals, ensure_pools, new_draw, pool_id_of
from annotation.labels.tally import Place, refresh_gold, refresh_metric
from annotation.models import Entry, Gold, Membership, Pick, Pool, Progress
from eirel.db.bulk import counting
from eirel.db.sql import chunks, insert, query, slots
from judges.ledger import StoredItem, Written
from judges.ledger.records import NewVerdict
from judges.models import Purpose, Verdict

ENTRY = "item_id, pool_id, has_verdict, draw, calls, first_at, candidate"


def enter(written: Written) -> None:
    if written.subjects:
        ensure_pools((key.metric, key.segment) for key in written.subjects)
        memberships = [Membership(subject_id=key.id, pool_id=pool_id_of(key)) for key in written.subjects]
        Membership.objects.bulk_create(memberships, ignore_conflicts=True)
    if written.calls:
        _add_calls(Counter(item.pk for item, _ in written.calls))
    if written.verdicts:
        _add_verdicts([(item, verdict) for item, verdict in written.verdicts if verdict.is_evidence])
    for pks in chunks({item.pk for item in written.thinned}):
        _thin(pks)
    for metric in written.redeclared:
        refresh_metric(metric)
    if written.taken_back:
        _drop_empty_pools()


def _entries_of(item_pks: Collection[int]) -> dict[Place, tuple[bool, int | None]]:
    sql = "SELECT item_id, pool_id, has_verdict, draw FROM annotation_entry WHERE item_id IN "
    return {row[:2]: row[2:] for pks in chunks(item_pks) for row in query(sql + slots(pks), pks)}


def _add_calls(calls: Counter[int]) -> None:
    if not (entries := _entries_of(calls)):
        return
    by_count = defaultdict(list)
    for item, draw in {item: draw for (item, _), (_, draw) in entries.items()}.items():
        by_count[calls[item]].append(item)
        if draw is not None and (lower := new_draw(calls[item])) < draw:
            query("UPDATE annotation_entry SET draw = %s WHERE item_id = %s AND draw > %s", [lower, item, lower])
    for count, items in by_count.items():
        for pks in chunks(items):
            query(f"UPDATE annotation_entry SET calls = calls + %s WHERE item_id IN {slots(pks)}", [count, *pks])
    with counting(Revisions) as revisions:
        revisions.note("traffic_revision", {pool for _, pool in entries})


def _add_verdicts(evidence: Sequence[tuple[StoredItem, NewVerdict]]) -> None:
    judged: dict[Place, bool] = defaultdict(bool)
    for item, verdict in evidence:
        judged[item.pk, pool_id_of(verdict.subject)] |= bool(verdict.label) and not verdict.swapped
    has_content = {item.pk: item.has_content for item, _ in evidence}
    known = _entries_of(has_content)
    changed = [
        place
        for place, has_verdict in judged.items()
        if (entry := known.get(place)) is None or has_verdict > entry[0] or (entry[1] is None and has_content[place[0]])
    ]
    came = arrivals({item for item, _ in changed})
    draws = {item: new_draw(arrival.calls) for item, arrival in came.items() if has_content[item]}
    draws |= {item: draw for (item, _), (_, draw) in known.items() if draw is not None}
    rows = {place: (*place, judged[place], draws.get(place[0]), *came[place[0]]) for place in changed}
    # Nearly all are new, and an insert that never updates takes half the time.
    insert(
        "annotation_entry", ENTRY, (row for place, row in rows.items() if place not in known), "ON CONFLICT DO NOTHING"
    )
    insert(
        "annotation_entry",
        ENTRY,
        (row for place, row in rows.items() if place in known),
        "ON CONFLICT (item_id, pool_id) DO UPDATE SET draw = excluded.draw, "
        "has_verdict = annotation_entry.has_verdict OR excluded.has_verdict",
    )
    labelled = {
        item_pk
        for pks in chunks(has_content)
        for (item_pk,) in query(f"SELECT item_id FROM annotation_gold WHERE item_id IN {slots(pks)}", pks)
    }
    if newly_judged := labelled & came.keys():
        refresh_gold(newly_judged)
    with counting(Revisions) as revisions:
        revisions.note("traffic_revision", {pool for _, pool in changed})
        # Live swaps are left out, or steady traffic would start a run on every tick.
        revisions.subjects_with_new_evidence.update(
            verdict.subject
            for item, verdict in evidence
            if item.pk in labelled or (verdict.swapped and verdict.purpose != Purpose.LIVE)
        )


def _thin(item_pks: list[int]) -> None:
    """These items have lost calls, verdicts or labels."""
    judged: dict[Place, bool] = defaultdict(bool)
    verdicts = Verdict.objects.filter(item__in=item_pks, is_evidence=True)
    for item, pool, label, swapped in verdicts.values_list("item", "subject__membership__pool", "label", "swapped"):
        judged[item, pool] |= bool(label) and not swapped
    came, entries = arrivals(item_pks), list(Entry.objects.filter(item__in=item_pks))
    draws = {item: new_draw(arrival.calls) for item, arrival in came.items()}
    gone = defaultdict(list)
    for entry in entries:
        item, has_verdict = entry.item_id, judged.get((entry.item_id, entry.pool_id))
        if has_verdict is None:
            gone[entry.pool_id].append(item)
        elif (has_verdict, came[item].calls) != (entry.has_verdict, entry.calls):
            # The key may have been that of a call which is gone.
            draw = draws[item] if entry.draw is not None and came[item].calls < entry.calls else entry.draw
            Entry.objects.filter(pk=entry.pk).update(has_verdict=has_verdict, draw=draw, **came[item]._asdict())
    for pool, items in gone.items():
        Entry.objects.filter(pool=pool, item__in=items).delete()
        Pick.objects.filter(pool=pool, item__in=items, state__in=[Pick.State.WAITING, Pick.State.SKIPPED]).delete()
    refresh_gold(item_pks)
    with counting(Revisions) as revisions:
        for revision in ("label_revision", "traffic_revision"):
            revisions.note(revision, {entry.pool_id for entry in entries})


def _drop_empty_pools() -> None:
    unused = (~Exists(model._default_manager.filter(pool=OuterRef("pk"))) for model in (Membership, Entry, Gold))
    empty = list(Pool.objects.filter(*unused).values_list("id", flat=True))
    Progress.objects.filter(pool__in=empty).delete()
    Pool.objects.filter(id__in=empty).delete()
