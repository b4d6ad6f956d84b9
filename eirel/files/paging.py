"""Moves rows in lots that are bounded in bytes as well as in number, so that memory stays flat."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar

from django.db.models import Max, QuerySet, Sum, TextField
from django.db.models.functions import Coalesce, Length

from eirel.db.sql import ROWS_PER_STATEMENT
from eirel.values.inputs import read_time

T = TypeVar("T")

LOT_SIZE = 4 * 2**20
# What a row counts for, apart from its text.
ROW_SIZE = 500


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


def streamed(rows: "QuerySet[Any, Any]", key: str, *order: str, text: str) -> Iterator[Any]:
    """By an indexed integer `key`, then `order`, holding no cursor open. `text` is the column that can be long."""
    return chain.from_iterable(pages(rows, key, *order, text=text))


def pages(rows: "QuerySet[Any, Any]", key: str, *order: str, text: str) -> Iterator[list[Any]]:
    """The same rows, as they are read. No page is empty."""
    table, last, length = rows.model.objects.order_by(key), 0, Coalesce(Length(text), 0)
    rows = rows.order_by(key, *order, "id")
    while end := table.filter(**{f"{key}__gt": last})[: 4 * ROWS_PER_STATEMENT].aggregate(end=Max(key))["end"]:
        within, last = {f"{key}__gt": last, f"{key}__lte": end}, end
        page, parts = table.filter(**within), [within]
        if page.aggregate(size=Sum(length + ROW_SIZE, default=0))["size"] > LOT_SIZE:
            sizes = page.order_by(key, *order, "id").values_list("id", length)
            parts = [{"id__in": [pk for pk, _ in lot]} for lot in in_lots(sizes, itemgetter(1))]
        # Retention may have removed rows meanwhile.
        yield from filter(None, (list(rows.filter(**part)) for part in parts))


def unread_time(field: str) -> Coalesce:
    """For `iso_time`. Django takes longer to read a time from SQLite than to read all the rest of its row."""
    return Coalesce(field, None, output_field=TextField())


@lru_cache(maxsize=256)
def iso_time(stored: datetime | str) -> str:
    return read_time(stored).isoformat()
