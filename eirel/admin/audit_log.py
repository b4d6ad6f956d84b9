from django.contrib import admin

from eirel.admin.base import LedgerAdmin
from eirel.admin.cells import code, column, excerpt, passage, when
from eirel.admin.listing import Exact
from eirel.models import AuditEvent


def summary(event: AuditEvent) -> str:
    return excerpt(", ".join(f"{name}: {value}" for name, value in event.detail.items()))


@admin.register(AuditEvent)
class AuditAdmin(LedgerAdmin):
    title = "Audit log"
    about = "Who did what, and who was shown which items. It holds ids and counts, never judged text."
    when_empty = "Nothing has happened yet."
    search_hint = "Action, name or id"
    text_fields = ("action", "actor")
    json_fields = ("detail",)
    filters = (Exact("actor"), Exact("action"))
    window = 10_000
    list_display = (
        column("When", lambda event: when(event.at)),
        column("Actor", lambda event: event.actor),
        column("Action", lambda event: code(event.action)),
        column("Detail", summary),
    )
    details = (column("Detail", lambda event: passage(event.detail or None)),)
