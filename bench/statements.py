"""Times each kind of hand-written SQL beside the ORM's form of it. A kind keeps its SQL only while that pays.

python -m bench.statements [--items N]
"""

import argparse
import os
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.core.management import call_command  # noqa: E402
from django.db import transaction  # noqa: E402
from django.db.models import Count, F, Max, OuterRef, Q, Subquery  # noqa: E402
from django.utils import timezone  # noqa: E402

from annotation.models import Entry, Gold, Label, Lease, Pick, Pool, Skip, Source  # noqa: E402
from annotation.queue import hard_cases, starved, sweeps  # noqa: E402
from annotation.queue.copies import copies_among  # noqa: E402
from annotation.queue.offers import Offers  # noqa: E402
from annotation.queue.progress import progress_of  # noqa: E402
from bench.measures import median_ms  # noqa: E402
from eirel.db.expressions import LookedUp  # noqa: E402
from eirel.db.sql import insert, query, sql_time  # noqa: E402
from judges import ledger  # noqa: E402
from judges.definitions.scales import WITHDRAWN  # noqa: E402
from judges.grading.reuse import LATEST_ON_CONTENT, REUSED_COLUMNS  # noqa: E402
from judges.ledger.mirrors import Calls  # noqa: E402
from judges.models import Call, Item, Subject, Verdict  # noqa: E402
from tests.rig.ledger import name, traffic, truth, work  # noqa: E402

Pair = tuple[str, Callable[[], Any], Callable[[], Any]]
NOW = timezone.now()


def may_have() -> Q:
    mine = {"item": OuterRef("item"), "annotator": "third"}
    latest = Label.objects.filter(**mine).exclude(source=Source.ORDER_UNKNOWN).order_by("-at", "-id")
    return (
        ~LookedUp(Lease.objects.filter(item=OuterRef("item"), expires_at__gt=NOW))
        & ~LookedUp(Skip.objects.filter(**mine, stands=True))
        & ~LookedUp(Label.objects.filter(**mine, id=Subquery(latest.values("id")[:1])).exclude(label=WITHDRAWN))
    )


def of_a_claim(pool: Pool, subject: str) -> Iterator[Pair]:
    offers, (progress,) = Offers(1, "third", sql_time(NOW)), progress_of()

    def counts() -> Any:
        picks = Pick.objects.filter(pool=OuterRef("id")).values("pool")
        counted = (Subquery(picks.filter(state=state).annotate(n=Count("id")).values("n")) for state in Pick.State)
        last = Subquery(picks.filter(state=Pick.State.ANSWERED).annotate(last=Max("id")).values("last"))
        return [row[0] for row in Pool.objects.values_list("admitted", "progress__target", last, *counted)]

    def lowest() -> Any:
        here = {"item": OuterRef("item"), "pool": OuterRef("pool")}
        is_given = LookedUp(Gold.objects.filter(**here, is_sampled=True, voters__gt=0))
        keys = Entry.objects.filter(pool=pool, draw__gte=0).order_by("draw")
        return [row[0] for row in keys.values_list("item", LookedUp(Pick.objects.filter(**here)) | is_given)[:2]]

    def waiting() -> Any:
        picks = Pick.objects.filter(may_have(), pool=pool, state=Pick.State.WAITING)
        return list(picks.order_by("id").values_list("item", flat=True)[:1])

    def abstained() -> Any:
        later = Verdict.objects.filter(item=OuterRef("item"), subject=subject, is_evidence=True, at__gt=OuterRef("at"))
        is_shown = LookedUp(Entry.objects.filter(item=OuterRef("item"), draw__isnull=False))
        hard = Verdict.objects.filter(may_have(), is_shown, ~LookedUp(later), subject=subject, is_evidence=True)
        return hard.filter(label="").order_by("item").values_list("item", flat=True).first()

    def copies() -> Any:
        twins = Item.objects.filter(digest=OuterRef("digest")).exclude(id=OuterRef("id"))
        return set(Item.objects.filter(LookedUp(twins), id__in=[1, 2]).values_list("id", flat=True))

    yield "A claim: the pools' progress", lambda: [each.admitted for each in progress_of()], counts
    yield "A claim: the lowest keys", lambda: [row[1] for row in sweeps.lowest_keys(pool.id, 2)], lowest
    yield "A claim: picks that a person may have", lambda: starved._picked(offers, progress, "waiting"), waiting
    yield (
        "A claim: a hard case",
        lambda: next(
            hard_cases._offerable(offers, [subject], hard_cases.ABSTAINED[0], [], hard_cases.ABSTAINED[1], "item_id")
        ),
        abstained,
    )
    yield "A claim: copies of its items", lambda: copies_among(pool.id, [1, 2]), copies


def of_the_ledger(pool: Pool, subject: str) -> Iterator[Pair]:
    ids, digest, fresh = [name(number) for number in range(2000)], Item.objects.get(id=5).digest, count()

    def by_sql() -> int:
        rows = [(1, sql_time(NOW), "import", "", f"case {next(fresh)}", "") for _ in ids]
        return len(insert("judges_call", 'item_id, at, purpose, candidate, "case", metadata', rows, "RETURNING id"))

    def by_orm() -> int:
        calls = [Call(item_id=1, at=NOW, purpose="import", case=f"case {next(fresh)}") for _ in ids]
        return len(Call.objects.bulk_create(calls))

    def reused() -> Any:
        alike = Item.objects.filter(digest=digest)
        found = Verdict.objects.filter(item__in=alike, subject=subject, swapped=False, is_evidence=True)
        return found.exclude(label="").order_by("-item", "-id").values_list(*REUSED_COLUMNS)[0][0]

    def calls() -> int:
        rows = Call.objects.filter(item__segment=pool.segment, id__lte=20_000).order_by("id")
        return len(rows.values_list("id", "item", "at", "candidate", "case"))

    def found() -> Any:
        rows = Item.objects.filter(req_id__in=ids).values_list("req_id", "id", "segment", "is_pair", "digest", "case")
        return {row[0]: ledger.StoredItem(*row[1:4], True, *row[4:]) for row in rows}

    count_up = "UPDATE annotation_pool SET traffic_revision = traffic_revision + 1 WHERE id = %s RETURNING id"
    yield (
        "Each call with reuse: its stored verdict",
        lambda: query(LATEST_ON_CONTENT, [digest, subject, False])[0][0],
        reused,
    )
    yield (
        "Each write: a counter",
        lambda: len(query(count_up, [pool.id])),
        lambda: Pool.objects.filter(id=pool.id).update(traffic_revision=F("traffic_revision") + 1),
    )
    yield "Each write: finding 2,000 items", lambda: ledger.find_items(ids), found
    yield (
        "A first reading: 20,000 calls",
        lambda: len(query(f"SELECT {Calls.selected} FROM {Calls.by_id}", [pool.segment, 0, 20_000])),
        calls,
    )
    yield "Each write: inserting 2,000 rows", by_sql, by_orm


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.statements", description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    items = max(parser.parse_args().items, 20_000)
    call_command("migrate", verbosity=0)
    for start in range(0, items, 5000):
        traffic([*truth(4999), ""], start=start)
    work(lambda _: "correct", most=40)
    pool, subject = Pool.objects.get(), Subject.objects.get().id
    print(f"{'Statement':<46}{'SQL, ms':>9}{'ORM, ms':>9}")
    with transaction.atomic():
        sweeps.store(pool.id, sweeps.plan_next(pool.id, 5))
        for title, sql, orm in (*of_a_claim(pool, subject), *of_the_ledger(pool, subject)):
            if sql() != orm():
                raise SystemExit(f"{title}: the two forms disagree")
            print(f"{title:<46}{median_ms(sql, 25):>9.2f}{median_ms(orm, 25):>9.2f}", flush=True)


if __name__ == "__main__":
    main()
