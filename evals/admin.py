"""Subjects have pages of their own, in evals.console."""

from typing import Any

import orjson
from django.contrib import admin
from django.db.models import Q

from eirel.admin.base import LedgerAdmin
from eirel.admin.cells import badge, code, column, excerpt, link, passage, when
from eirel.admin.listing import Choice
from evals.models import Webhook


def status(webhook: Webhook) -> str:
    if webhook.delivered_at:
        return badge("delivered", "good")
    return badge("waiting", "warn") if webhook.due_at else badge("given up", "bad")


def judge(webhook: Any) -> str:
    subject = webhook.document["subject"]
    return link(f"{subject['judge_id']} in {subject['segment']}", "subject", subject["id"])


@admin.register(Webhook)
class WebhookAdmin(LedgerAdmin):
    title = "Webhooks"
    about = "Each promotion and demotion goes to EIREL_WEBHOOK_URL, in order, and is retried for about a day."
    when_empty = "None yet. With EIREL_WEBHOOK_URL set, the next promotion or demotion appears here."
    search_hint = "Subject id, judge or event"
    json_fields = ("body",)
    filters = (
        Choice(
            "status",
            {
                "delivered": Q(delivered_at__isnull=False),
                "waiting": Q(due_at__isnull=False),
                "given up": Q(delivered_at=None, due_at=None),
            },
        ),
    )
    window = 10_000
    list_display = (
        column("When", lambda webhook: when(webhook.document["at"])),
        column("Event", lambda webhook: code(webhook.document["event"])),
        column("Judge", judge),
        column("Status", status),
        column("Last error", lambda webhook: excerpt(webhook.last_error)),
        column("Attempts", lambda webhook: webhook.attempts),
        column("Next attempt", lambda webhook: when(webhook.due_at, "none")),
    )
    details = (
        column("Delivered", lambda webhook: when(webhook.delivered_at, "no")),
        column("Body", lambda webhook: passage(webhook.document)),
    )

    def prepare(self, rows: list[Any]) -> None:
        for webhook in rows:
            webhook.document = orjson.loads(webhook.body)
