"""Lists whose cost does not grow with their table: they never count, and sort only as their admin says."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.contrib.admin.views.main import ChangeList
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from eirel.admin.search import matching
from eirel.values.inputs import MAX_NAME_LENGTH, storable

CURSOR = "from"
MAX_SUGGESTIONS = 500


@dataclass(frozen=True)
class Choice:
    """A filter that offers a few named conditions."""

    name: str
    # A function, where a condition depends on the time.
    conditions: Mapping[str, Q] | Callable[[], Mapping[str, Q]]
    is_indexed = False

    @classmethod
    def among(cls, name: str, values: Iterable[str]) -> "Choice":
        return cls(name, {value: Q(**{name: value}) for value in values})

    @property
    def options(self) -> Mapping[str, Q]:
        return self.conditions() if callable(self.conditions) else self.conditions

    def condition(self, value: str) -> Q:
        return self.options.get(value, Q(pk__in=[]))


@dataclass(frozen=True)
class Exact:
    """A filter on a field with too many values for a menu."""

    name: str
    is_indexed: bool = False
    suggest: Callable[[], Any] = field(default=list)

    @property
    def suggestions(self) -> list[str]:
        return list(self.suggest()[:MAX_SUGGESTIONS])

    def condition(self, value: str) -> Q:
        return Q(**{self.name: value})


class Listing(ChangeList):
    """For tables that grow by hand. The cursor is an offset."""

    model_admin: Any
    note = ""
    next_url = ""
    next_text = "Next page"

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        # Only declared parameters are read: the stock list would filter and sort by any column.
        def asked(name: str) -> str:
            return storable(request.GET.get(name, "")).strip()[:MAX_NAME_LENGTH]

        self.query, cursor = asked("q"), asked(CURSOR)
        self.cursor = int(cursor) if cursor.isdecimal() and len(cursor) < 19 else None
        self.filters = [(each, asked(each.name)) for each in self.model_admin.filters]
        self.is_narrowed = bool(self.query or any(value for _, value in self.filters))
        self.first_url = "" if self.cursor is None else self.get_query_string({CURSOR: None})
        return self.root_queryset

    def get_results(self, request: HttpRequest) -> None:
        rows, start = self.model._default_manager.filter(*self.conditions()), self.cursor or 0
        exact = self.query and self.model_admin.exact_match(self.query)
        if (
            len(self.show(rows.filter(exact) if exact else rows, "" if exact else self.query, start))
            > self.list_per_page
        ):
            self.next_url = self.get_query_string({CURSOR: start + self.list_per_page})

    def conditions(self, *, indexed: bool | None = None) -> list[Q]:
        return [each.condition(value) for each, value in self.filters if value and indexed in {None, each.is_indexed}]

    def show(self, rows: QuerySet[Any], words: str, start: int = 0) -> list[Any]:
        """Returns the page's keys and the one after. Keys come first, so that joins cannot sway the plan."""
        order, size = self.model_admin.ordering, self.list_per_page
        ordered = rows.order_by(*order).values_list("pk", flat=True)
        if words:
            fields = self.model_admin.text_fields, self.model_admin.json_fields
            found = matching(self.model._default_manager.all(), list(ordered), words, *fields)
            keys = list(islice(found, start, start + size + 1))
        else:
            keys = list(ordered[start : start + size + 1])
        self.result_list = list(self.root_queryset.filter(pk__in=keys[:size]).order_by(*order))
        self.result_count = len(self.result_list)
        self.model_admin.prepare(self.result_list)
        return keys


class LedgerListing(Listing):
    """For tables that grow with the traffic, newest first. The cursor is a key.

    What no index answers is looked for in one window of rows, and the next page takes the next window.
    """

    next_text = "Older"

    def get_results(self, request: HttpRequest) -> None:
        rows = self.model._default_manager.filter(*self.conditions(indexed=True))
        scanned, words, beyond = self.conditions(indexed=False), self.query, None
        if self.cursor is not None:
            rows = rows.filter(pk__lte=self.cursor)
        if self.query and (exact := self.model_admin.exact_match(self.query)):
            rows, words, self.note = rows.filter(exact), "", "An item has exactly this id."
        elif self.query or scanned:
            window = self.model_admin.window
            beyond = next(iter(rows.order_by("-pk").values_list("pk", flat=True)[window : window + 1]), None)
            if beyond is not None:
                rows = rows.filter(pk__gt=beyond)
                which = "newest" if self.cursor is None else "next"
                self.note = f"Only the {which} {window:,} rows were searched."
        keys = self.show(rows.filter(*scanned), words)
        if len(keys) > self.list_per_page:
            self.next_url = self.get_query_string({CURSOR: keys[-1]})
        elif beyond is not None:
            self.next_url, self.next_text = self.get_query_string({CURSOR: beyond}), "Search further back"
