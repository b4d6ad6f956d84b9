"""Records the items that people pass over. Leaving out the hard ones would flatter a judge, so they are counted."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.labels.pools import Revisions
from annotation.labels.tally import admit_found
from annotation.models import Entry, Lease, Pick, Skip
from eirel.db.bulk import counting
from eirel.db.sql import atomically, take_turns
from eirel.files.cells import RequiredWord
from eirel.models import User
from eirel.values.inputs import Input, Note
from eirel.values.problems import Invalid
from eirel.values.receipts import Receipt
from judges import ledger
from judges.files.attachments import known_item

# In an export, whoever left a pick unlabelled and went on to later ones.
PASSED_OVER = "(passed over)"


class SubmittedSkip(Input):
    req_id: RequiredWord
    note: Note = ""
    """Why the item could not be labelled."""


def skip(rows: list[Any], user: User) -> Receipt:
    """Each row stands or falls alone. It also ends that person's lease, so that the item goes to another."""
    return atomically(lambda: _skip(rows, user))


def _skip(rows: list[Any], user: User) -> Receipt:
    take_turns("claim")
    receipt, now = Receipt(rows), timezone.now()
    submissions = receipt.read_each(SubmittedSkip)
    items = ledger.find_items((row.req_id for _, row in submissions), lock=True)
    skips = []
    for index, row in submissions:
        try:
            skips.append(Skip(item_id=known_item(items, row.req_id).pk, annotator=user.username, note=row.note, at=now))
        except Invalid as fault:
            receipt.reject(index, fault.detail)
    store_skips(skips)
    Lease.objects.filter(item__in=[each.item_id for each in skips], holder=user, expires_at__gt=now).update(
        expires_at=now
    )
    return receipt


def store_skips(skips: Collection[Skip]) -> int:
    """Returns how many were news. The caller holds the items' locks."""
    item_pks = {each.item_id for each in skips}
    stored = set(Skip.objects.filter(item__in=item_pks, stands=True).values_list("item", "annotator", "note"))
    picked = Pick.objects.filter(item__in=item_pks).values_list("item", flat=True)
    stored |= {(item, PASSED_OVER, "") for item in picked}
    fresh = {key: each for each in skips if (key := (each.item_id, each.annotator, each.note)) not in stored}
    Skip.objects.bulk_create(fresh.values())
    waiting = Pick.objects.filter(item__in=item_pks, state=Pick.State.WAITING)
    pools = set(waiting.values_list("pool", flat=True))
    waiting.update(state=Pick.State.SKIPPED)
    for pool in pools:
        admit_found(pool)
    with counting(Revisions) as revisions:
        revisions.note("label_revision", pools)
        imported = Entry.objects.filter(item__in=[each.item_id for each in fresh.values() if each.origin_id])
        for revision in ("label_revision", "given_revision"):
            revisions.note(revision, set(imported.values_list("pool", flat=True)))
    return len(fresh)


def unskip(user: User, req_ids: Collection[str] | None = None) -> int:
    """Lets these items, or all that this person skipped, be offered to them again."""
    skips = Skip.objects.filter(annotator=user.username, stands=True)
    if req_ids is not None:
        skips = skips.filter(item__in=[item.pk for item in ledger.find_items(req_ids).values()])
    return skips.update(stands=False)


def imported_skips(pool_id: int) -> QuerySet[Skip]:
    """Their items were drawn with the file's labels, and so belong to its sample."""
    return Skip.objects.filter(Exists(Entry.objects.filter(item=OuterRef("item"), pool=pool_id)), origin__isnull=False)


def counted_skips() -> Iterator[tuple[str, str, str, datetime]]:
    """What counts against certainty, for an export: each item's id, who passed over it, their note and when."""
    skipped = Pick.objects.filter(item=OuterRef("item"), state=Pick.State.SKIPPED)
    skips = Skip.objects.filter(Q(origin__isnull=False) | Exists(skipped)).order_by("item", "id")
    yield from skips.values_list("item__req_id", "annotator", "note", "at")
    later = Pick.objects.filter(pool=OuterRef("pool"), state=Pick.State.ANSWERED, id__gt=OuterRef("id"))
    passed = Pick.objects.filter(Exists(later), state=Pick.State.WAITING).order_by("item", "id")
    for req_id, at in dict(passed.values_list("item__req_id", "sweep__at")).items():
        yield req_id, PASSED_OVER, "", at
