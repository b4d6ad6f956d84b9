from typing import Any

import orjson
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse

from eirel.admin.base import ReadOnlyAdmin, table
from eirel.admin.cells import absent, badge, code, column, dollars, excerpt, link, meter, when
from eirel.admin.listing import Choice
from judges.batches import control
from judges.batches.results import result_lines
from judges.models import Batch, BatchItem

MAX_FAILURES_SHOWN = 50
TONES = {"running": "busy", "paused": "warn", "done": "good"}
FAILURE_COLUMNS = (
    column("Index", lambda item: item.position),
    column("Item", lambda item: item.item_id or absent("no tag")),
    column("Error", lambda item: excerpt(orjson.loads(item.result).get("error", {}).get("detail", ""), 300)),
)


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
        failed = row.items.filter(state=BatchItem.State.FAILED).defer("request").order_by("position")
        return {"title": row.id, "failures": table(FAILURE_COLUMNS, list(failed[:MAX_FAILURES_SHOWN]))}

    def results(self, batch: Batch) -> StreamingHttpResponse:
        headers = {"Content-Disposition": f'attachment; filename="{batch.id}.jsonl"'}
        return StreamingHttpResponse(result_lines(batch), content_type="application/x-ndjson", headers=headers)

    def cancel(self, request: HttpRequest, batch: Batch) -> str:
        return f"The batch {batch.id} is {control.cancel(batch.id, request.user.get_username()).status}."

    def retry(self, request: HttpRequest, batch: Batch) -> str:
        return f"The batch {batch.id} is {control.retry(batch.id, request.user.get_username()).status}."
