"""The front page, and the list of all subjects."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from eirel.db import heartbeats
from evals.console.pages import page_of, show
from evals.console.rows import TONES, Row, subject_rows
from evals.models import Event
from evals.monitoring import budget
from evals.validation import readings
from evals.validation.promotion import Kind
from judges.models import Batch, DailySpend, Item, Purpose

SUBJECTS_SHOWN = 12
BATCHES_SHOWN = 5
NOTICE_LASTS = timedelta(days=7)
OPEN = [Batch.Status.QUEUED, Batch.Status.RUNNING, Batch.Status.PAUSED]


def front_page(request: HttpRequest) -> HttpResponse:
    rows, damage = subject_rows()
    # By status, paused batches sort first.
    batches = list(Batch.objects.filter(status__in=OPEN).order_by("status", "created_at")[:BATCHES_SHOWN])
    return show(
        request,
        "overview",
        title="Overview",
        rows=rows[:SUBJECTS_SHOWN],
        subject_count=len(rows),
        promoted_count=sum(row.is_promoted for row in rows),
        attention_count=sum(row.needs_attention for row in rows),
        damage=damage,
        cascade_off=Event.objects.filter(kind=Kind.CASCADE_OFF, at__gt=timezone.now() - NOTICE_LASTS).last(),
        batches=batches,
        paused=next((batch for batch in batches if batch.status == Batch.Status.PAUSED), None),
        has_items=bool(rows) or Item.objects.exists(),
        today=calls_today(),
        background=background_work(),
    )


def calls_today() -> dict[str, Any]:
    """Imported verdicts are left out: their calls were made elsewhere."""
    today = DailySpend.objects.filter(day=timezone.now().date()).exclude(purpose=Purpose.IMPORT)
    totals = today.aggregate(**{name: Sum(name, default=0) for name in ("usd", "calls", "unpriced_calls", "outages")})
    return totals | {"usd": totals["usd"] if totals["calls"] > totals["unpriced_calls"] else None}


def background_work() -> dict[str, Any]:
    usd, unpriced_calls = budget.spent_today()
    return {
        "worker_runs": heartbeats.WORKER in heartbeats.alive(),
        "loop_is_on": settings.AUTO_VALIDATE,
        "next_look": readings.next_trigger(),
        "usd": usd,
        "budget_usd": settings.BACKGROUND_BUDGET_USD,
        "unpriced_calls": unpriced_calls,
        "most_unpriced_calls": budget.MAX_UNPRICED_CALLS,
    }


def subjects_page(request: HttpRequest) -> HttpResponse:
    rows, damage = subject_rows()
    asked = {name: request.GET.get(name, "").strip() for name in ("q", "state", "metric")}
    words = asked["q"].casefold().split()

    def matches(row: Row) -> bool:
        text = " ".join(map(str, row.subject.values())).casefold()
        return (
            all(word in text for word in words)
            and asked["state"] in {"", row.status}
            and asked["metric"] in {"", row.subject["metric"]}
        )

    return show(
        request,
        "subjects",
        title="Judges",
        page=page_of(request, [row for row in rows if matches(row)]),
        damage=damage,
        asked=asked,
        states=list(TONES),
        metrics=sorted({row.subject["metric"] for row in rows}),
    )
