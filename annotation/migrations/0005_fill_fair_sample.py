"""Takes 0.1.0's gold sets as given samples, without the labels that it may have stored for the other answer."""

import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import migrations
from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, Subquery

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EVEN = {"tie", "both_bad", "both_good", "both", "neither", "equal", "same"}
PAGE = 500


def micros(instant: datetime) -> int:
    return (instant - EPOCH) // timedelta(microseconds=1)


def set_aside_unmapped_labels(apps: Any) -> None:
    """Its page shuffled every pair, and mapped back only the labels A and B."""
    labels, gold = apps.get_model("annotation", "Label").objects, apps.get_model("annotation", "Gold").objects
    for metric in apps.get_model("judges", "Metric").objects.filter(for_pairs=True):
        if {label for label in metric.labels if label.lower() not in EVEN} == {"A", "B"}:
            continue
        on_metric = labels.filter(metric=metric.name)
        on_metric.filter(source__in=["starved_segments", "hard_cases"]).update(source="order_unknown")
        touched = on_metric.filter(source="order_unknown").values("item")
        for row in gold.filter(pool__metric=metric.name, item__in=touched):
            kept = on_metric.filter(item=row.item_id).exclude(source="order_unknown").order_by("at", "id")
            if not (latest := dict(kept.values_list("annotator", "label"))):
                row.delete()
                continue
            votes = {name: label for name, label in sorted(latest.items()) if label != "(withdrawn)"}
            row.majority = next((label for label, n in Counter(votes.values()).items() if 2 * n > len(votes)), "")
            row.voters, row.votes = len(votes), json.dumps(votes, separators=(",", ":"), ensure_ascii=False)
            row.save()
    apps.get_model("annotation", "Pool").objects.filter(
        Exists(labels.filter(source="order_unknown", metric=OuterRef("metric"), item__segment=OuterRef("segment")))
    ).update(label_revision=F("label_revision") + 1)


def date_items(apps: Any, cursor: Any) -> None:
    items, last = apps.get_model("judges", "Item").objects.order_by("id"), 0
    arrivals = items.values_list("id", "created_at").annotate(Count("calls"), Min("calls__at"))
    while page := list(arrivals.filter(id__gt=last)[:PAGE]):
        rows = [(pk, max(calls, 1), micros(at or created)) for pk, created, calls, at in page]
        cursor.executemany(
            "UPDATE annotation_entry SET calls = %s, first_at = %s, draw = draw - draw + %s WHERE item_id = %s",
            [(calls, at, int((2**31 - 1) * (1 - random.random() ** (1 / calls))), pk) for pk, calls, at in rows],
        )
        cursor.executemany("UPDATE annotation_gold SET first_at = %s WHERE item_id = %s", [row[::-2] for row in rows])
        last = page[-1][0]


def fill(apps: Any, editor: Any) -> None:
    labels, gold, entries, pools = (
        apps.get_model("annotation", name).objects for name in ("Label", "Gold", "Entry", "Pool")
    )
    set_aside_unmapped_labels(apps)
    counted = labels.exclude(source="order_unknown")
    last_item = apps.get_model("judges", "Item").objects.aggregate(last=Max("id"))["last"]
    sampled = gold.filter(is_sampled=True)
    sampled.update(last_item=last_item)
    counted.filter(Exists(sampled.filter(item=OuterRef("item"), pool__metric=OuterRef("metric")))).update(
        last_item=last_item
    )
    gold.update(has_verdict=Exists(entries.filter(item=OuterRef("item"), pool=OuterRef("pool"), has_verdict=True)))
    first = counted.filter(item=OuterRef("item"), metric=OuterRef("pool__metric")).order_by("at").values("at")[:1]
    with editor.connection.cursor() as cursor:
        date_items(apps, cursor)
        times = [(micros(at), pk) for pk, at in gold.values_list("id", Subquery(first))]
        cursor.executemany("UPDATE annotation_gold SET labelled_at = %s WHERE id = %s", times)
    counts = {
        "labelled": Count("id"),
        "admitted": Count("id", filter=Q(has_verdict=True) & ~Q(majority="")),
        "overlap": Count("id", filter=Q(voters__gt=1)),
        "ties": Count("id", filter=Q(majority="")),
    }
    for row in sampled.filter(voters__gt=0).values("pool").annotate(**counts):
        pools.filter(id=row.pop("pool")).update(given_revision=1, **row)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_fair_sample")]

    operations = [migrations.RunPython(fill)]
