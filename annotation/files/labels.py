"""Files of labels, and the export of everything."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from django.db.models import F
from pydantic import BeforeValidator

from annotation.labels.labelling import NewLabel, read_label, store_labels
from annotation.models import Label, Source
from eirel.accounts.audit import audit
from eirel.files.cells import RequiredWord, RowAboutItem, Word
from eirel.files.columns import Columns
from eirel.files.paging import streamed
from eirel.files.reading import column_name
from eirel.files.staging import Imported, Reject, Report, unreported
from eirel.files.writing import render
from eirel.values.inputs import Note
from eirel.values.problems import Invalid
from judges import ledger
from judges.definitions.declarations import Declarations, declared_labels
from judges.definitions.scales import default_metric
from judges.files import items, verdicts
from judges.files.attachments import import_attachments, known_item

KINDS = ("items", "labels", "verdicts")
HEADER = [("item_id", "req_id"), ("label",)]
COLUMNS = ["item_id", "annotator", "metric", "label", "note", "source", "metric_labels", "at"]
READ_COLUMNS = Columns(
    known={*COLUMNS, "req_id"},
    typed={"metric", "source", "metric_labels", "at"},
    mistaken={
        "annotator": ("rater", "labeler", "labeller", "reviewer", "worker_id", "annotator_name"),
        **dict.fromkeys(("metric", "note", "source"), ()),
    },
)
UNNAMED = "(unnamed)"
SOURCE_ALIASES = {"random": Source.RANDOM, "hard": Source.HARD, "imported": Source.IMPORT}


def source_name(written: Any) -> Any:
    return SOURCE_ALIASES.get(column_name(written), column_name(written)) if isinstance(written, str) else written


class LabelRow(RowAboutItem):
    KEEP_BLANK = frozenset({"note"})

    label: RequiredWord
    annotator: Word = UNNAMED
    note: Note = ""
    source: Annotated[Source, BeforeValidator(source_name)] = Source.IMPORT


def import_labels(path: Path, metric: str | None = None, prefix: str = "", report: Report = unreported) -> Imported:
    return import_attachments(
        path, HEADER, READ_COLUMNS, LabelRow, _add_labels, metric=metric, prefix=prefix, report=report
    )


def _add_labels(rows: list[tuple[int, LabelRow]], declarations: Declarations, reject: Reject) -> int:
    found = ledger.find_items((row.item_id for _, row in rows), lock=True)
    labels = []
    unnamed: dict[tuple[int, str], str] = {}
    for line, row in rows:
        try:
            item = known_item(found, row.item_id)
            scale = declarations.scale(row.metric or default_metric(item.is_pair), item.is_pair)
            label = read_label(scale, row.label)
            # It could be a correction or a second person, and a guess would lose somebody's label.
            if row.annotator == UNNAMED and not row.at and unnamed.setdefault((item.pk, scale.metric), label) != label:
                raise Invalid(f"item {row.item_id!r} has two labels. Say whose they are in an annotator column.")
            labels.append(NewLabel(item.pk, scale.metric, row.annotator, label, row.source, row.note, row.at))
        except Invalid as fault:
            reject(line, fault.detail)
    return store_labels(labels)


def export_labels() -> Iterator[dict[str, Any]]:
    labels = Label.objects.annotate(req_id=F("item__req_id"), reached=F("item__lease__picked_at_random"))
    declared = declared_labels()
    # Each person's history of an item stays together, as an import stores it.
    for label in streamed(labels.values(), "item", "metric", "annotator", text="note"):
        # Leases are not exported, so the label itself must say that the random pick reached its item.
        if label["source"] == Source.HARD and label["reached"]:
            label["source"] = Source.RANDOM.value
        label |= {"item_id": label["req_id"], "at": label["at"].isoformat()}
        label["metric_labels"] = declared.get(label["metric"])
        yield {name: label[name] for name in COLUMNS if label[name] is not None}


def export(kind: str, file_format: str, actor: str) -> Iterator[str]:
    audit(actor, "exported", kind=kind)
    if kind == "items":
        return render(items.export_items(as_table=file_format in {"csv", "tsv"}), items.COLUMNS, file_format)
    if kind == "labels":
        return render(export_labels(), COLUMNS, file_format)
    return render(verdicts.export_verdicts(), verdicts.COLUMNS, file_format)
