"""People's labels in files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal

from django.db.models import F
from pydantic import BeforeValidator

from annotation.labels.labelling import EXPORTED_SOURCE, NewLabel, store_labels
from annotation.labels.skips import counted_skips, store_skips
from annotation.models import Label, Skip, Source
from eirel.files.cells import RequiredWord, RowAboutItem, Word
from eirel.files.lots import column_name
from eirel.files.paging import streamed
from eirel.values.inputs import Note
from eirel.values.problems import Invalid
from judges.files.metrics import MetricRow, metric_columns
from judges.files.opinions import UNNAMED, OpinionKind, Storing
from judges.models import Subject

COLUMNS = [
    *("item_id", "annotator", "metric", "label", "note", "source", "metric_labels", "at"),
    *("shown_first", *list(MetricRow.model_fields)[1:]),
]
SOURCE_ALIASES = {"random": Source.RANDOM, "hard": Source.HARD, "imported": Source.IMPORT}


def source_name(written: Any) -> Any:
    return SOURCE_ALIASES.get(column_name(written), column_name(written)) if isinstance(written, str) else written


class LabelRow(RowAboutItem):
    TEXTS = frozenset({"note"})
    NAMES = frozenset({"item_id", "label", "annotator"})

    label: RequiredWord
    annotator: Word = UNNAMED
    note: Note = ""
    source: Annotated[Source, BeforeValidator(source_name)] = Source.IMPORT
    shown_first: Literal["", "A", "B"] = ""


def _check(row: LabelRow, is_pair: bool) -> None:
    if row.shown_first and not is_pair:
        raise Invalid("shown_first: is for items with two answers")


def _stored_name(annotator: str) -> str:
    if Subject.objects.filter(judge_id=annotator).exists():
        raise Invalid(
            f"annotator: {annotator!r} is a judge, and would be measured against itself. Use import_verdicts."
        )
    # 0.1.0 kept person 3 as 3.0, if that is how the file had it.
    if annotator.isdigit() and not Label.objects.filter(annotator=annotator).exists():
        return f"{annotator}.0" if Label.objects.filter(annotator=f"{annotator}.0").exists() else annotator
    return annotator


def _add_labels(rows: Sequence[LabelRow], storing: Storing) -> int:
    labels = []
    for row in rows:
        item, origin = storing.items[row.item_id], storing.origin_pk
        metric, label = storing.declarations.read(row.metric or "", item.is_pair, row.label)
        labels.append(
            NewLabel(item.pk, metric, row.annotator, label, row.source, row.note, row.at, row.shown_first, origin)
        )
    return store_labels(labels)


def add_skips(rows: Sequence[tuple[str, dict[str, Any]]], storing: Storing) -> int:
    skips = [
        Skip(
            item_id=storing.items[req_id].pk,
            annotator=row["annotator"],
            at=row["at"] or storing.at,
            note=row["note"],
            origin_id=storing.origin_pk,
        )
        for req_id, row in rows
    ]
    return store_skips(skips)


def with_skips(items: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """They go with the items, so that every row of a file of labels is a label."""
    skips = defaultdict(list)
    for req_id, annotator, note, at in counted_skips():
        skips[req_id].append({"annotator": annotator, "at": at.isoformat(), "note": note})
    return (row | {"skips": skips[row["item_id"]]} if row["item_id"] in skips else row for row in items)


LABELS = OpinionKind("label", "annotator", LabelRow, (), _check, frozenset({"shown_first"}), _add_labels, _stored_name)


def export_labels() -> Iterator[dict[str, Any]]:
    labels = Label.objects.annotate(req_id=F("item__req_id"), picked_as=EXPORTED_SOURCE)
    declared = metric_columns()
    # Each person's history of an item stays together, as an import stores it.
    for label in streamed(labels.values(), "item", "metric", "annotator", text="note"):
        label |= {
            "item_id": label["req_id"],
            "at": label["at"].isoformat(),
            "source": label["picked_as"],
            "shown_first": label["shown_first"] or None,
            **declared.get(label["metric"], {}),
        }
        yield {name: label[name] for name in COLUMNS if label.get(name) is not None}
