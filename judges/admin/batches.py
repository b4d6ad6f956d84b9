from collections.abc import Iterable
from typing import Any, NamedTuple

import orjson
from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.html import format_html, format_html_join

from eirel.admin.base import ReadOnlyAdmin, table
from eirel.admin.cells import absent, badge, code, column, dollars, excerpt, link, meter, when
from eirel.admin.listing import Choice
from judges import ledger
from judges.batches import control
from judges.batches.results import result_lines
from judges.composite.pass_marks import PASS_MARKS
from judges.models import Batch, BatchItem

ITEMS_SHOWN = 50
TONES = {"running": "busy", "paused": "warn", "done": "good"}
REFRESH_SECONDS = {"queued": 3, "running": 3, "paused": 15}
LABEL_KEYS = ("outcome", "winner", "label")


class ItemLine(NamedTuple):
    row: BatchItem
    result: dict[str, Any]
    # In the ledger, once it has been judged.
    item_pk: int | None


def item_lines(rows: Iterable[BatchItem]) -> list[ItemLine]:
    results = [(row, orjson.loads(row.result or "{}")) for row in rows]
    req_ids = [result.get("eval", result).get("req_id") for _, result in results]
    items = ledger.find_items(filter(None, req_ids))
    pks = [items[req_id].pk if req_id in items else None for req_id in req_ids]
    return [ItemLine(*pair, pk) for pair, pk in zip(results, pks, strict=True)]


def item_link(line: ItemLine) -> str:
    name = excerpt(line.row.item_id, 40)
    return link(name or "Open", "judges_item_change", line.item_pk) if line.item_pk else name or absent("no tag")


def item_result(line: ItemLine) -> str:
    result = line.result
    if not result:
        return absent("not judged")
    if "error" in result:
        return format_html("{} {}", badge("failed", "bad"), excerpt(result["error"].get("detail", ""), 300))
    parts = [part for name in ("eval", "multi", "pairwise") if (part := result.get(name))] or [result]
    said = [part[key] for part in parts for key in LABEL_KEYS if key in part and not part["abstained"]]
    said += [
        f"{metric} {part[metric]['score']:g}"
        for part in parts
        for metric in PASS_MARKS
        if part.get(metric) and metric not in part["abstained"]
    ]
    if abstained := [metric for part in parts for metric in part["abstained"]]:
        said.append(f"no verdict on {', '.join(abstained)}")
    return "; ".join(said + ([f"composite {result['composite']['composite']:.2f}"] if "composite" in result else []))


ITEM_COLUMNS = (
    column("Index", lambda line: line.row.position),
    column("Item", item_link),
    column("Candidate", lambda line: excerpt(line.row.candidate, 40)),
    column("Result", item_result),
)


def version_links(batch: Batch) -> str:
    return format_html_join(" ", "{}", ([link(code(each), "version", each)] for each in batch.versions))


def status(batch: Batch) -> str:
    return badge(batch.status, TONES.get(batch.status, "plain"))


@admin.register(Batch)
class BatchAdmin(ReadOnlyAdmin):
    title = "Batches"
    about = "Retry queues the failed items again, and resumes a paused or cancelled batch."
    when_empty = "No batches yet. Submit one to POST /v1/judge/batches."
    search_hint = "Id, judge or owner"
    text_fields = ("id", "role", "owner__username")
    filters = (Choice.among("status", Batch.Status.values),)
    ordering = ("-created_at", "pk")
    verbs = ("cancel", "retry")
    downloads = ("results",)
    row_template = "console/batch.html"
    list_display = (
        column("Batch", lambda batch: code(batch.id)),
        column("Judge", lambda batch: batch.role),
        column("Status", status),
        column("Done", lambda batch: meter(batch.done, batch.total)),
        column("Failed", lambda batch: badge(f"{batch.failed:,}", "bad") if batch.failed else "0"),
        column("Cost", lambda batch: dollars(batch.cost_usd)),
        column("Submitted", lambda batch: when(batch.created_at)),
        "controls",
    )
    details = (
        column("Owner", lambda batch: batch.owner or absent("nobody")),
        column("Versions", version_links),
        column("Results", lambda batch: link("Download as JSON Lines", "judges_batch_results", batch.id)),
    )

    @admin.display(description="Actions")
    def controls(self, batch: Batch) -> str:
        is_open = batch.status not in {Batch.Status.DONE, Batch.Status.CANCELLED}
        is_halted = batch.status in {Batch.Status.PAUSED, Batch.Status.CANCELLED} and batch.done < batch.total
        return self.buttons(batch, cancel=is_open, retry=is_halted or batch.failed)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Batch]:
        return Batch.objects.select_related("owner")

    def row_context(self, row: Batch) -> dict[str, Any]:
        return {"title": row.id, "refresh": REFRESH_SECONDS.get(row.status)}

    def page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        rows = context["row"].items.defer("request").order_by("position")
        if only_failed := bool(request.GET.get("failed")):
            rows = rows.filter(state=BatchItem.State.FAILED)
        page = Paginator(rows, ITEMS_SHOWN).get_page(request.GET.get("page"))
        items = table(ITEM_COLUMNS, item_lines(page))
        return super().page(request, template, **context, items=items, page=page, only_failed=only_failed)

    def results(self, batch: Batch) -> StreamingHttpResponse:
        headers = {"Content-Disposition": f'attachment; filename="{batch.id}.jsonl"'}
        return StreamingHttpResponse(result_lines(batch), content_type="application/x-ndjson", headers=headers)

    def cancel(self, request: HttpRequest, batch: Batch) -> str:
        return f"The batch {batch.id} is {control.cancel(batch.id, request.user.get_username()).status}."

    def retry(self, request: HttpRequest, batch: Batch) -> str:
        return f"The batch {batch.id} is {control.retry(batch.id, request.user.get_username()).status}."
