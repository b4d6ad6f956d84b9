"""Reads a subject's verdicts from the ledger. Those up to `voided_through` no longer count."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from eirel.db.sql import chunks
from judges.models import Purpose, Subject

MAX_SWAP_PAIRS = 10_000
# The judge's own class shares are measured on this many of its latest verdicts.
TRAFFIC_WINDOW = 1000


class Said(NamedTuple):
    # Empty for an abstention.
    label: str
    confidence: float | None


def on_items(
    subject: Subject, voided_through: int, item_pks: Iterable[int], *, swapped: bool = False
) -> dict[int, Said]:
    """The latest verdict on each of these items."""
    return {
        item: Said(label, confidence)
        for items in chunks(item_pks)
        for pk, item, label, confidence in subject.verdicts.filter(item__in=items, is_evidence=True, swapped=swapped)
        .order_by("at", "id")
        .values_list("id", "item", "label", "confidence")
        if pk > voided_through
    }


def in_both_orders(subject: Subject, voided_through: int) -> dict[int, tuple[str, str]]:
    """The original and swapped labels of the items that were most lately put to the judge swapped."""
    latest = subject.verdicts.filter(swapped=True).order_by("-id").values_list("item", flat=True)
    swapped = on_items(subject, voided_through, set(latest[:MAX_SWAP_PAIRS]), swapped=True)
    original = on_items(subject, voided_through, swapped)
    return {item: (original[item].label if item in original else "", said.label) for item, said in swapped.items()}


def recent_labels(subject: Subject, voided_through: int, since: datetime | None = None) -> list[str]:
    """A label for each item among the subject's latest verdicts, without the ones that validation asked for."""
    latest = subject.verdicts.filter(id__gt=voided_through).order_by("-id")
    rows = latest.values_list("item", "label", "at", "purpose", "swapped", "is_evidence")[:TRAFFIC_WINDOW]
    labels = {
        item: label
        for item, label, at, purpose, swapped, is_evidence in reversed(list(rows))
        if is_evidence and not swapped and purpose != Purpose.REPLAY and (since is None or at >= since)
    }
    return list(filter(None, labels.values()))
