"""An item's page shows its labels, which the judges app knows nothing of."""

from typing import Any

import orjson
from django.contrib import admin
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When
from django.db.models.functions import Length
from django.db.models.lookups import LessThan
from django.http import HttpRequest, HttpResponse

from annotation.admin import labels, skips
from annotation.models import Label, Pool
from eirel.admin.base import LedgerAdmin, table
from eirel.admin.cells import absent, badge, column, excerpt, link, when
from eirel.admin.listing import Choice, Exact
from judges.admin import verdicts
from judges.admin.about_items import item_named
from judges.models import Item

MAX_PREVIEWED_CHARACTERS = 100_000
MAX_ROWS_SHOWN = 50
IS_LABELLED = Exists(Label.objects.filter(item=OuterRef("pk")))
CALL_COLUMNS = (
    column("When", lambda call: when(call.at)),
    column("Candidate", lambda call: call.candidate or absent("not named")),
    column("Case", lambda call: call.case),
    column("Came by", lambda call: call.purpose),
    column("Metadata", lambda call: excerpt(call.metadata, 1000)),
)
VERDICT_COLUMNS = (
    column("When", lambda row: link(when(row.at), "judges_verdict_change", row.pk)),
    *verdicts.SUMMARY,
    column("Version", verdicts.version),
    column("Reason", verdicts.reason),
)
SKIP_COLUMNS = (column("When", lambda row: when(row.at)), *skips.SUMMARY)
LABEL_COLUMNS = (column("When", lambda row: link(when(row.at), "annotation_label_change", row.pk)), *labels.SUMMARY)


def segments() -> QuerySet[Pool, str]:
    return Pool.objects.order_by("segment").values_list("segment", flat=True).distinct()


def latest(rows: QuerySet[Any]) -> list[Any]:
    return list(rows.order_by("-at", "-id")[:MAX_ROWS_SHOWN])


def question(item: Any) -> str:
    if item.preview:
        return excerpt(orjson.loads(item.preview)["question"])
    return absent("too long to preview" if item.size else "not captured")


@admin.register(Item)
class ItemAdmin(LedgerAdmin):
    title = "Items"
    about = "The content that was judged. Labels belong to an item, so they outlive a change of model."
    when_empty = "No items yet. Call a judge, or import a file of items."
    search_hint = "Exact item id, or words"
    text_fields = ("req_id", "calls__candidate")
    json_fields = ("content", "calls__metadata")
    filters = (
        Exact("segment", is_indexed=True, suggest=segments),
        Exact("case"),
        Choice("labelled", {"yes": Q(IS_LABELLED), "no": ~Q(IS_LABELLED)}),
        Choice("answers", {"one": Q(is_pair=False), "two": Q(is_pair=True)}),
    )
    window = 10_000
    downloads = ("content",)
    row_template = "console/item.html"
    list_display = (
        column("Item", lambda item: excerpt(item.req_id, 40)),
        column("Question", question),
        column("Segment", lambda item: item.segment),
        column("Answers", lambda item: "two" if item.is_pair else "one"),
        column("Labelled", lambda item: badge("yes", "good") if item.is_labelled else "no"),
        column("Stored", lambda item: when(item.created_at)),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Item]:
        size = Length("content")
        preview = Case(When(LessThan(size, MAX_PREVIEWED_CHARACTERS), then="content"))
        return Item.objects.defer("content").annotate(is_labelled=IS_LABELLED, size=size, preview=preview)

    def exact_match(self, query: str) -> Q | None:
        return item_named(query, "pk")

    def row_context(self, row: Item) -> dict[str, Any]:
        judged = row.verdicts.select_related("subject").defer("votes", "raw_reply")
        return {
            "title": row.req_id,
            "calls": table(CALL_COLUMNS, latest(row.calls.all())),
            "verdicts": table(VERDICT_COLUMNS, latest(judged)),
            "labels": table(LABEL_COLUMNS, latest(row.labels.annotate(is_replaced=labels.IS_REPLACED))),
            "skips": table(SKIP_COLUMNS, latest(row.skips.all())),
            "gold": row.gold.select_related("pool").filter(voters__gt=0),
            "most_rows": MAX_ROWS_SHOWN,
        }

    def content(self, item: Item) -> HttpResponse:
        """All of it, as the page cuts long texts short."""
        headers = {"Content-Disposition": f'attachment; filename="item-{item.pk}.json"'}
        return HttpResponse(item.content or "null", "application/json", headers=headers)
