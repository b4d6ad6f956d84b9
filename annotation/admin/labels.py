from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from annotation.models import Label, Source
from eirel.admin.base import LedgerAdmin
from eirel.admin.cells import badge, column, excerpt, passage, when
from eirel.admin.listing import Choice, Exact
from judges.admin.about_items import ITEM, item_named
from judges.definitions.declarations import all_scales
from judges.definitions.scales import WITHDRAWN

_LATER = Label.objects.filter(
    Q(at__gt=OuterRef("at")) | Q(at=OuterRef("at"), id__gt=OuterRef("id")),
    **{name: OuterRef(name) for name in ("item", "annotator", "metric")},
)
IS_REPLACED = Exists(_LATER)
STANDS = ~Q(IS_REPLACED) & ~Q(label=WITHDRAWN) & ~Q(source=Source.ORDER_UNKNOWN)


def status(label: Any) -> str:
    if label.label == WITHDRAWN:
        return badge("a withdrawal")
    if label.is_replaced:
        return badge("replaced or withdrawn", "warn")
    return (
        badge("set aside: order unknown", "warn") if label.source == Source.ORDER_UNKNOWN else badge("stands", "good")
    )


SUMMARY = (
    column("Annotator", lambda label: label.annotator),
    column("Metric", lambda label: label.metric),
    column("Label", lambda label: badge(label.label)),
    column("Status", status),
    column("Picked by", lambda label: label.source),
    column("Note", lambda label: excerpt(label.note)),
)


@admin.register(Label)
class LabelAdmin(LedgerAdmin):
    title = "Labels"
    about = "What people said. A person's latest label on an item counts, and the earlier ones stay as history."
    when_empty = "No labels yet. Label some items, or import a file of labels."
    search_hint = "Exact item id, or words"
    text_fields = ("note", "annotator", "label")
    filters = (
        Exact("annotator", is_indexed=True),
        Exact("metric", suggest=lambda: sorted(all_scales())),
        Choice("status", {"stands": STANDS, "no longer stands": ~STANDS}),
        Choice.among("source", Source.values),
        Choice("note", {"with a note": ~Q(note="")}),
    )
    window = 50_000
    list_display = (column("When", lambda label: when(label.at)), ITEM, *SUMMARY)
    details = (
        column("Shown first", lambda label: label.shown_first),
        column("Note", lambda label: passage(label.note)),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Label]:
        return Label.objects.select_related("item").defer("item__content").annotate(is_replaced=IS_REPLACED)

    def exact_match(self, query: str) -> Q | None:
        return item_named(query)
