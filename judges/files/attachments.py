"""What files of labels and files of verdicts share: each row puts a label on a known item."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

from eirel.db.bulk import bulk_load
from eirel.files.cells import RowAboutItem, prefixed
from eirel.files.columns import REWRITTEN_NUMBER, Columns
from eirel.files.reading import Row, column_name
from eirel.files.staging import Faults, Imported, Reject, Report, staged
from eirel.values.problems import Invalid
from judges.definitions.declarations import Declarations
from judges.definitions.scales import BUILT_IN
from judges.ledger import StoredItem

R = TypeVar("R", bound=RowAboutItem)


def import_attachments(
    path: Path,
    header: Sequence[Collection[str]],
    columns: Columns,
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
        read.item_id = prefixed(prefix, read.item_id)
        if name := read.metric or metric:
            read.metric = column_name(name) if column_name(name) in BUILT_IN else name.lower()
            declarations.note(read.metric, read.label, read.metric_labels)
        return read.item_id, read

    with staged(path, header, check, report, columns) as stage, bulk_load():
        faults, added, done = Faults(), 0, 0
        for chunk in stage.in_order("key"):
            added += add(chunk, declarations, faults.add)
            done += len(chunk)
            report("Storing", done, stage.total)
        faults.raise_any()
    declared = [f"The metric {new.metric!r} now takes the labels {list(new.labels)}." for new in declarations.declared]
    return Imported(added, stage.total - added, stage.remarks + declared)


def known_item(items: dict[str, StoredItem], req_id: str) -> StoredItem:
    if req_id not in items:
        hint = ", or check whether a spreadsheet rewrote the id as a number" if REWRITTEN_NUMBER.search(req_id) else ""
        raise Invalid(f"there is no item {req_id!r}. Import or judge the item first{hint}.")
    return items[req_id]
