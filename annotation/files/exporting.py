"""Writes what the imports read."""

from collections.abc import Iterator

from annotation.files import labels
from eirel.accounts.audit import audit
from eirel.files.writing import render
from judges.files import items, verdicts
from judges.ledger.imports import wait_for_imports

KINDS = ("items", "labels", "verdicts")


def export(kind: str, file_format: str, actor: str) -> Iterator[str]:
    wait_for_imports()
    audit(actor, "exported", kind=kind)
    if kind == "items":
        rows = labels.with_skips(items.export_items(as_table=file_format in {"csv", "tsv"}))
        return render(rows, items.COLUMNS, file_format)
    if kind == "labels":
        return render(labels.export_labels(), labels.COLUMNS, file_format)
    return render(verdicts.export_verdicts(), verdicts.COLUMNS, file_format)
