"""Moves rows in lots that are bounded in bytes as well as in number, so that memory stays flat."""

from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.db.models.functions import Coalesce, Length

from eirel.db.sql import ROWS_PER_STATEMENT

T = TypeVar("T")

LOT_SIZE = 4 * 2**20


def in_lots(values: Iterable[T], size_of: Callable[[T], int], limit: int = 0) -> Iterator[list[T]]:
    """With a `limit` on their size, lots have none on their number of values."""
    lot: list[T] = []
    size = 0
    for value in values:
        lot.append(value)
        size += size_of(value)
        if size >= limit if limit else len(lot) == ROWS_PER_STATEMENT or size >= LOT_SIZE:
            yield lot
            lot, size = [], 0
    if lot:
        yield lot


def streamed(rows: "QuerySet[Any, Any]", key: str, *order: str, text: str) -> Iterator[dict[str, Any]]:
    """By an indexed integer `key`, then `order`, holding no cursor open. `text` is the column that can be long."""
    table, last = rows.model.objects.order_by(key), 0
    while keys := list(table.filter(**{f"{key}__gt": last}).values_list(key, flat=True)[:ROWS_PER_STATEMENT]):
        page = table.filter(**{f"{key}__gt": last, f"{key}__lte": keys[-1]}).order_by(key, *order, "id")
        for lot in in_lots(page.values_list("id", Coalesce(Length(text), 0)), itemgetter(1)):
            found = {row["id"]: row for row in rows.filter(id__in=[pk for pk, _ in lot])}
            # Retention may have removed a row meanwhile.
            yield from (found[pk] for pk, _ in lot if pk in found)
        last = keys[-1]
