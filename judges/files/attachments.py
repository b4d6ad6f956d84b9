"""What files of labels and files of verdicts share: each row puts a label on a known item."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

from eirel.db import bulk_load
from eirel.files.cells import RowAboutItem, prefixed
from eirel.files.reading import Row
from eirel.files.staging import Faults, Imported, Reject, Report, staged
from eirel.problems import Invalid
from judges.ledger import StoredItem
from judges.metrics import Declarations

R = TypeVar("R", bound=RowAboutItem)


def import_attachments(
    path: Path,
    header: Sequence[Collection[str]],
    shape: type[R],
    add: Callable[[list[tuple[int, R]], Declarations, Reject], int],
    *,
    metric: str | None,
    prefix: str,
    report: Report,
) -> Imported:
    declarations = Declarations()

    def check(row: Row) -> tuple[str, Any]:
        read = shape.read(row.fields)
        read.item_id, read.metric = prefixed(prefix, read.item_id), read.metric or (metric and metric.lower())
        declarations.note(read.metric, read.label)
        return read.item_id, read

    with staged(path, header, check, report) as stage, bulk_load():
        faults, added, done = Faults(), 0, 0
        for chunk in stage.in_order("key"):
            added += add(chunk, declarations, faults.add)
            done += len(chunk)
            report("Storing", done, stage.total)
        faults.raise_any()
    return Imported(added, stage.total - added)


def known_item(items: dict[str, StoredItem], req_id: str) -> StoredItem:
    if req_id not in items:
        raise Invalid(f"there is no item {req_id!r}. Import or judge the item first.")
    return items[req_id]
