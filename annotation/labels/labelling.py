"""Stores people's labels, whether they come from the queue, the API or a file."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from annotation.labels.gold import refresh_gold
from annotation.models import Entry, Label, Lease, Source
from eirel.accounts.audit import audit
from eirel.db.sql import atomically, insert, sql_time
from eirel.files.cells import RequiredWord, Word
from eirel.files.history import news
from eirel.values.inputs import Input, Note
from eirel.values.problems import Invalid
from eirel.values.receipts import Receipt
from judges import ledger
from judges.definitions.declarations import all_scales
from judges.definitions.scales import WITHDRAWN, Scale, default_metric
from judges.files.attachments import known_item

MAX_OUTCOMES = 200


@dataclass(slots=True)
class NewLabel:
    item_pk: int
    metric: str
    annotator: str
    label: str
    source: str
    note: str = ""
    at: datetime | None = None


class SubmittedLabel(Input):
    req_id: RequiredWord
    label: RequiredWord
    metric: Word = ""
    note: Note = ""
    annotator: Word = ""


def read_label(scale: Scale, written: str) -> str:
    return WITHDRAWN if written == WITHDRAWN else scale.read(written)


def store_labels(labels: Iterable[NewLabel]) -> int:
    """Returns how many were news. The caller holds the items' locks."""
    incoming: dict[tuple[int, str, str], list[NewLabel]] = defaultdict(list)
    for label in labels:
        incoming[label.item_pk, label.metric, label.annotator].append(label)
    stored = defaultdict(list)
    earlier = Label.objects.filter(item__in={item for item, _, _ in incoming}).order_by("at", "id")
    for item, metric, annotator, at, *value in earlier.values_list(
        "item", "metric", "annotator", "at", "label", "note"
    ):
        stored[item, metric, annotator].append((at, tuple(value)))
    rows = []
    for key, history in incoming.items():
        current = stored[key][-1][1] if stored[key] else ("", "")
        # The same label with no note repeats the current one, rather than erasing its note.
        values = [
            (new.at, current if not new.at and (new.label, new.note) == (current[0], "") else (new.label, new.note))
            for new in history
        ]
        for index, at in news(stored[key], values):
            new = history[index]
            rows.append((*key, new.label, str(new.source), sql_time(at), new.note))
    if rows:
        insert("annotation_label", "item_id, metric, annotator, label, source, at, note", rows)
        refresh_gold({row[0] for row in rows})
    return len(rows)


def submit(rows: list[Any], caller: str, *, may_name_others: bool = False) -> Receipt:
    """Each row stands or falls alone."""
    return atomically(lambda: _submit(rows, caller, may_name_others))


def _submit(rows: list[Any], caller: str, may_name_others: bool) -> Receipt:
    receipt = Receipt(rows)
    submissions = receipt.read_each(SubmittedLabel)
    items = ledger.find_items((submission.req_id for _, submission in submissions), lock=True)
    item_pks = [item.pk for item in items.values()]
    metrics, sources, scales = metrics_of(item_pks), _sources_of(item_pks), all_scales()
    labels = []
    for index, submission in submissions:
        try:
            if submission.annotator not in {"", caller} and not may_name_others:
                raise Invalid("annotator: only an admin may label in another person's name")
            item = known_item(items, submission.req_id)
            scale = _scale(submission.metric.lower(), metrics[item.pk], item.is_pair, scales)
            label = read_label(scale, submission.label)
            source = sources.get(item.pk, Source.UNPROMPTED)
            labels.append(
                NewLabel(item.pk, scale.metric, submission.annotator or caller, label, source, submission.note)
            )
        except Invalid as fault:
            receipt.reject(index, fault.detail)
    store_labels(labels)
    if others := sorted({label.annotator for label in labels} - {caller}):
        audit(caller, "labelled_for_others", annotators=others)
    return receipt


def metrics_of(item_pks: list[int]) -> dict[int, list[str]]:
    """The metrics that each item has been judged on."""
    metrics = defaultdict(list)
    for item, metric in sorted(Entry.objects.filter(item__in=item_pks).values_list("item", "pool__metric")):
        metrics[item].append(metric)
    return metrics


def _scale(named: str, judged_on: list[str], is_pair: bool, scales: dict[str, Scale]) -> Scale:
    if not named and len(judged_on) > 1:
        raise Invalid(f"metric: is required, as this item has {', '.join(judged_on)}")
    metric = named or (judged_on[0] if judged_on else default_metric(is_pair))
    if metric not in (judged_on or scales):
        raise Invalid(f"metric: {metric!r} is not one of {', '.join(judged_on or scales)}")
    scales[metric].check_fits(is_pair)
    return scales[metric]


def _sources_of(item_pks: list[int]) -> dict[int, Source]:
    """How each item was picked. It is a fact about the item, whoever labels it and however late."""
    earlier = Label.objects.filter(item__in=item_pks, source=Source.HARD).values_list("item", flat=True)
    sources = dict.fromkeys(earlier, Source.HARD)
    for lease in Lease.objects.filter(item__in=item_pks):
        sources[lease.item_id] = Source.RANDOM if lease.picked_at_random else Source.HARD
    return sources
