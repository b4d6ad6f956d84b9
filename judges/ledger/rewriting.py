"""The few writes that are not appends."""

from django.db.models import F

from judges.models.ledger import Rewrites
from judges.models.packs import Pack


def note_rewrite() -> None:
    """Call it in any transaction that deletes or changes items, calls or verdicts."""
    Rewrites.objects.bulk_create([Rewrites(id=1)], ignore_conflicts=True)
    Rewrites.objects.update(count=F("count") + 1)
    Pack.objects.all().delete()


def rewrites() -> int:
    return Rewrites.objects.values_list("count", flat=True).first() or 0
