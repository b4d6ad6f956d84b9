"""Stores people's labels, whether they come from the queue, the API or a file."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import Case, Exists, F, Max, OuterRef, Value, When
from pydantic import BeforeValidator

from annotation.labels.pools import pool_id
from annotation.labels.tally import Place, refresh_gold
from annotation.models import Entry, Gold, Label, Lease, Pick, Source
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
from judges.models import Item

MAX_OUTCOMES = 200
# Unless the queue offered its item, a label from one of these is given: it is taken as a random sample.
SAMPLE_SOURCES = {Source.RANDOM, Source.IMPORT, Source.UNPROMPTED}
_IS_SAMPLED = Exists(Gold.objects.filter(item=OuterRef("item"), pool__metric=OuterRef("metric"), is_sampled=True))
# Picks are not exported, so the label itself must say whether the random pick reached its item.
EXPORTED_SOURCE = Case(
    When(_IS_SAMPLED, source__in=[Source.HARD, Source.VOLUNTEERED], then=Value(Source.RANDOM.value)),
    When(~_IS_SAMPLED, source=Source.RANDOM, then=Value(Source.VOLUNTEERED.value)),
    default=F("source"),
)


@dataclass(slots=True)
class NewLabel:
    item_pk: int
    metric: str
    annotator: str
    label: str
    source: str
    note: str = ""
    at: datetime | None = None
    shown_first: str = ""
    origin_pk: int | None = None
    # It answers the queue, which knows the item's chance.
    is_offered: bool = False


def _as_text(label: Any) -> Any:
    return str(label).lower() if isinstance(label, int | float) else label


class SubmittedLabel(Input):
    req_id: RequiredWord
    label: Annotated[RequiredWord, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
    metric: Word = ""
    note: Note = ""
    annotator: Word = ""
    shown_first: Literal["", "A", "B"] = ""
    """For a pair, the answer that was shown first. `label` is in the original order's terms all the same."""


def read_label(scale: Scale, written: str) -> str:
    return WITHDRAWN if written == WITHDRAWN else scale.read(written)


def store_labels(labels: Iterable[NewLabel]) -> int:
    """Returns how many were news. The caller holds the items' locks."""
    fresh = _news(labels)
    if not fresh:
        return 0
    given = _given([new for new, _ in fresh])
    last_item = Item.objects.aggregate(last=Max("id"))["last"] if given else None
    rows = (
        (
            *(new.item_pk, new.metric, new.annotator, new.label, str(new.source), sql_time(at), new.note),
            *(new.shown_first, new.origin_pk),
            last_item if new.source in SAMPLE_SOURCES and (new.item_pk, new.metric) in given else None,
        )
        for new, at in fresh
    )
    columns = "item_id, metric, annotator, label, source, at, note, shown_first, origin_id, last_item"
    insert("annotation_label", columns, rows)
    refresh_gold({new.item_pk for new, _ in fresh})
    return len(fresh)


def _news(labels: Iterable[NewLabel]) -> list[tuple[NewLabel, datetime]]:
    # Labels of unknown order have a history apart, so that giving the same label again is news.
    incoming: dict[tuple[int, str, str, bool], list[NewLabel]] = defaultdict(list)
    for label in labels:
        incoming[label.item_pk, label.metric, label.annotator, label.source == Source.ORDER_UNKNOWN].append(label)
    stored = defaultdict(list)
    earlier = Label.objects.filter(item__in={key[0] for key in incoming}).order_by("at", "id")
    for item, metric, annotator, source, at, *value in earlier.values_list(
        "item", "metric", "annotator", "source", "at", "label", "note"
    ):
        stored[item, metric, annotator, source == Source.ORDER_UNKNOWN].append((at, tuple(value)))
    fresh = []
    for key, history in incoming.items():
        current = stored[key][-1][1] if stored[key] else ("", "")
        # The same label with no note repeats the current one, rather than erasing its note.
        values = [
            (new.at, current if not new.at and (new.label, new.note) == (current[0], "") else (new.label, new.note))
            for new in history
        ]
        fresh += [(history[index], at) for index, at in news(stored[key], values)]
    return fresh


def _given(labels: list[NewLabel]) -> set[tuple[int, str]]:
    """The items and metrics that these labels add to the sample from outside the queue."""
    outside = {(new.item_pk, new.metric) for new in labels if new.source in SAMPLE_SOURCES and not new.is_offered}
    picks = Pick.objects.filter(item__in={item for item, _ in outside}).values_list("item", "pool__metric", "state")
    states = {(item, metric): state for item, metric, state in picks}
    # Labels on nothing but picks were claimed first, and filled in elsewhere.
    if outside <= states.keys():
        return set()
    return {place for place in outside if states.get(place) != Pick.State.ANSWERED}


def submit(rows: list[Any], caller: str, *, may_curate: bool = True) -> Receipt:
    """Each row stands or falls alone. Only a curator may name others, or add to the sample what was not offered."""
    return atomically(lambda: _submit(rows, caller, may_curate))


def _submit(rows: list[Any], caller: str, may_curate: bool) -> Receipt:
    receipt = Receipt(rows)
    submissions = receipt.read_each(SubmittedLabel)
    items = ledger.find_items((submission.req_id for _, submission in submissions), lock=True)
    item_pks = [item.pk for item in items.values()]
    metrics, sources, scales = metrics_of(item_pks), _sources_of(item_pks), all_scales()
    picked: set[Place] = set(Pick.objects.filter(item__in=item_pks).values_list("item", "pool"))
    unoffered = Source.UNPROMPTED if may_curate else Source.VOLUNTEERED
    labels = []
    for index, row in submissions:
        try:
            if row.annotator not in {"", caller} and not may_curate:
                raise Invalid("annotator: only an admin, with evals:write, may label in another person's name")
            item = known_item(items, row.req_id)
            if row.shown_first and not item.is_pair:
                raise Invalid("shown_first: is for items with two answers")
            scale = _scale(row.metric.lower(), metrics[item.pk], item.is_pair, scales)
            is_picked = (item.pk, pool_id(scale.metric, item.segment)) in picked
            source = sources.get(item.pk, unoffered)
            labels.append(
                NewLabel(
                    item.pk,
                    scale.metric,
                    row.annotator or caller,
                    read_label(scale, row.label),
                    Source.RANDOM if is_picked and source != Source.UNPROMPTED else source,
                    row.note,
                    shown_first=row.shown_first,
                    is_offered=not may_curate or (is_picked and item.pk in sources),
                )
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
    """How each item was offered, if it was. That is a fact about the item, whoever labels it and however late."""
    earlier = Label.objects.filter(item__in=item_pks, source=Source.HARD).values_list("item", flat=True)
    sources = dict.fromkeys(earlier, Source.HARD)
    for lease in Lease.objects.filter(item__in=item_pks):
        sources[lease.item_id] = Source.RANDOM if lease.picked_at_random else Source.HARD
    return sources
