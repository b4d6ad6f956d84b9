"""Removes old items that nobody has labelled or holds."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Label, Lease
from eirel.db import erasing
from eirel.db.sql import ROWS_PER_STATEMENT, take_turns
from eirel.runtime.wakeups import shutting_down
from judges import ledger
from judges.models import Batch, Call, Item, Verdict


def apply_retention() -> int:
    """Returns how many items were removed. Spend totals and validation records stay."""
    if not settings.RETENTION_DAYS:
        return 0
    cutoff = timezone.now() - timedelta(days=settings.RETENTION_DAYS)
    for batch in Batch.objects.filter(status__in=[Batch.Status.DONE, Batch.Status.CANCELLED], created_at__lt=cutoff):
        erasing.note_deletion()
        batch.delete()
    removed = last_pk = 0
    # In short transactions, so that verdicts and labels can be written in between.
    while not shutting_down.is_set() and (
        old := list(
            _expired(cutoff).filter(pk__gt=last_pk).order_by("pk").values_list("pk", flat=True)[:ROWS_PER_STATEMENT]
        )
    ):
        last_pk = old[-1]
        removed += _remove(old, cutoff)
    if not shutting_down.is_set():
        erasing.erase_deleted()
    return removed


def _expired(cutoff: datetime) -> QuerySet[Item]:
    return Item.objects.filter(
        ~Exists(Verdict.objects.filter(item=OuterRef("pk"), at__gte=cutoff)),
        ~Exists(Lease.objects.filter(item=OuterRef("pk"), expires_at__gt=timezone.now())),
        ~Exists(Label.objects.filter(item=OuterRef("pk"))),
        ~Exists(Call.objects.filter(item=OuterRef("pk"), at__gte=cutoff)),
        created_at__lt=cutoff,
    )


@transaction.atomic
def _remove(candidates: list[int], cutoff: datetime) -> int:
    take_turns("claim")
    locked = list(
        Item.objects.filter(pk__in=candidates).select_for_update(skip_locked=True).values_list("pk", flat=True)
    )
    # Looked at again under the locks: a label, lease or verdict may have come since.
    if doomed := list(_expired(cutoff).filter(pk__in=locked).values_list("pk", flat=True)):
        Item.objects.filter(pk__in=doomed).only("pk").delete()
        ledger.note_rewrite()
        erasing.note_deletion()
    return len(doomed)
