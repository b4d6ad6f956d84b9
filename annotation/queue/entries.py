"""Follows the ledger: each judged item enters its pool, where the queue can pick it.

Every call draws a random key, and an item keeps the least, in all of its pools. This runs inside each
write to the ledger, hence the SQL.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain

from django.db.models import Exists, OuterRef

from annotation.labels.pools import Revisions, arrivals, ensure_pools, new_draw, pool_id, pool_id_of
from annotation.labels.tally import Place, refresh_gold, refresh_metric
from annotation.models import Entry, Gold, Membership, Pick, Pool, Progress
from eirel.db.bulk import counting
from eirel.db.sql import chunks, insert, query, rows_among, slots
from judges.ledger import StoredItem, Written, items_in, note_rewrite
from judges.ledger.records import NewVerdict
from judges.models import Purpose

ENTRY = "item_id, pool_id, has_verdict, draw, calls, first_at, candidate"
ON_KNOWN_ENTRY = (
    "ON CONFLICT (item_id, pool_id) DO UPDATE SET draw = excluded.draw, "
    "has_verdict = annotation_entry.has_verdict OR excluded.has_verdict"
)


def enter(written: Written) -> None:
    if written.subjects:
        ensure_pools((key.metric, key.segment) for key in written.subjects)
        memberships = [Membership(subject_id=key.id, pool_id=pool_id_of(key)) for key in written.subjects]
        Membership.objects.bulk_create(memberships, ignore_conflicts=True)
    if written.calls:
        _add_calls(Counter(item.pk for item, _ in written.calls))
    if written.verdicts:
        _add_verdicts(written.verdicts)
    for pks in chunks({item.pk for item in written.thinned}):
        _thin(pks)
    for metric in written.redeclared:
        refresh_metric(metric)
    if written.taken_back:
        _drop_empty_pools()


def _entries_of(item_pks: Collection[int]) -> dict[Place, tuple[bool, int | None]]:
    columns = ("item_id", "pool_id", "has_verdict", "draw")
    return {row[:2]: row[2:] for row in rows_among(columns, "annotation_entry", "item_id", item_pks)}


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


def _add_verdicts(verdicts: Sequence[tuple[StoredItem, NewVerdict]]) -> None:
    evidence = [pair for pair in verdicts if pair[1].is_evidence]
    judged: dict[Place, bool] = {}
    has_content = {}
    for item, verdict in evidence:
        place = item.pk, pool_id(verdict.subject.metric, verdict.subject.segment)
        judged[place] = (bool(verdict.label) and not verdict.swapped) or judged.get(place, False)
        has_content[item.pk] = item.has_content
    labelled = items_in("annotation_gold", has_content)
    changed = _store_entries(judged, has_content)
    if newly_judged := labelled and labelled.intersection(item for item, _ in changed):
        refresh_gold(newly_judged)
    with counting(Revisions) as revisions:
        revisions.note("traffic_revision", {pool for _, pool in changed})
        # Live swaps are left out, or steady traffic would start a run on every tick.
        revisions.subjects_with_new_evidence.update(
            verdict.subject
            for item, verdict in evidence
            if item.pk in labelled or (verdict.swapped and verdict.purpose != Purpose.LIVE)
        )


def _store_entries(judged: dict[Place, bool], has_content: dict[int, bool]) -> list[Place]:
    """`judged` says whether each place has just had a verdict. Returns those whose entry is new, or has changed."""
    known = _entries_of(has_content)
    new = [place for place in judged if place not in known] if known else list(judged)
    keyed = {place for place, (_, draw) in known.items() if draw is None and has_content[place[0]] and place in judged}
    grown = [place for place, entry in known.items() if judged.get(place, False) > entry[0] or place in keyed]
    came = arrivals({item for item, _ in chain(new, grown)})
    draws = {item: new_draw(arrival.calls) for item, arrival in came.items() if has_content[item]}
    draws |= {item: draw for (item, _), (_, draw) in known.items() if draw is not None}
    # Nearly all are new, and an insert that never updates takes half the time.
    for places, ending in ((new, "ON CONFLICT DO NOTHING"), (grown, ON_KNOWN_ENTRY)):
        rows = (place + (judged[place], draws.get(place[0])) + came[place[0]] for place in places)
        insert("annotation_entry", ENTRY, rows, ending)
    # Readers cache whether an entry has a key.
    if any(known[place][1] is None and place[0] in draws for place in grown):
        note_rewrite()
    return new + grown


def _thin(item_pks: list[int]) -> None:
    """These items have lost calls, verdicts or labels."""
    judged: dict[Place, bool] = defaultdict(bool)
    columns = ("item_id", "pool_id", "label <> '' AND NOT swapped")
    verdicts = "judges_verdict JOIN annotation_membership USING (subject_id)"
    for item, pool, has_verdict in rows_among(columns, verdicts, "item_id", item_pks, "AND is_evidence"):
        judged[item, pool] |= bool(has_verdict)
    kept = ("item_id", "pool_id", "has_verdict", "calls", "draw")
    entries = {row[:2]: row[2:] for row in rows_among(kept, "annotation_entry", "item_id", item_pks)}
    came = arrivals({item for item, _ in judged})
    draws = {item: new_draw(arrival.calls) for item, arrival in came.items()}
    gone = defaultdict(list)
    for (item, pool), (had_verdict, calls, draw) in entries.items():
        if (has_verdict := judged.get((item, pool))) is None:
            gone[pool].append(item)
        elif (has_verdict, came[item].calls) != (had_verdict, calls):
            # The key may have been that of a call which is gone.
            key = draws[item] if draw is not None and came[item].calls < calls else draw
            Entry.objects.filter(item=item, pool=pool).update(has_verdict=has_verdict, draw=key, **came[item]._asdict())
    picked = items_in("annotation_pick", item_pks) if gone else set()
    for pool, items in gone.items():
        Entry.objects.filter(pool=pool, item__in=items).delete()
        unanswered = Pick.objects.filter(pool=pool, state__in=[Pick.State.WAITING, Pick.State.SKIPPED])
        unanswered.filter(item__in=picked.intersection(items)).delete()
    if labelled := items_in("annotation_gold", item_pks):
        refresh_gold(labelled)
    with counting(Revisions) as revisions:
        for revision in ("label_revision", "traffic_revision"):
            revisions.note(revision, {pool for _, pool in entries})


def _drop_empty_pools() -> None:
    unused = (~Exists(model._default_manager.filter(pool=OuterRef("pk"))) for model in (Membership, Entry, Gold))
    empty = list(Pool.objects.filter(*unused).values_list("id", flat=True))
    Progress.objects.filter(pool__in=empty).delete()
    Pool.objects.filter(id__in=empty).delete()
