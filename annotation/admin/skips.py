from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from annotation.models import Skip
from eirel.admin.base import LedgerAdmin
from eirel.admin.cells import column, excerpt, passage, when
from eirel.admin.listing import Choice, Exact
from judges.admin.about_items import ITEM, item_named

SUMMARY = (column("Annotator", lambda skip: skip.annotator), column("Note", lambda skip: excerpt(skip.note)))


@admin.register(Skip)
class SkipAdmin(LedgerAdmin):
    title = "Skips"
    about = (
        "Items that somebody passed over. Each goes to another person, and holds back certainty until it is labelled."
    )
    when_empty = "Nobody has skipped an item."
    search_hint = "Exact item id, or words"
    text_fields = ("note", "annotator")
    filters = (Exact("annotator"), Choice("note", {"with a note": ~Q(note="")}))
    list_display = (column("When", lambda skip: when(skip.at)), ITEM, *SUMMARY)
    details = (column("Note", lambda skip: passage(skip.note)),)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Skip]:
        return Skip.objects.select_related("item").defer("item__content")

    def exact_match(self, query: str) -> Q | None:
        return item_named(query)
