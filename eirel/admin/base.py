"""What every model's pages in the console share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html_join
from django.views.decorators.http import require_POST

from eirel.admin.cells import Column
from eirel.admin.listing import Choice, Exact, LedgerListing, Listing
from eirel.admin.staleness import SEEN, FreshForm, digest_of
from eirel.values.problems import Problem


class ConsoleAdmin(admin.ModelAdmin):
    """Nothing can be deleted: the ledger and the audit log refer to all of it."""

    title: str
    about: str
    when_empty: str
    listing: type[Listing] = Listing
    filters: Sequence[Choice | Exact] = ()
    # What a search looks in. Of JSON, only the values count. A name may lead to other rows: "calls__metadata".
    text_fields: Sequence[str] = ()
    json_fields: Sequence[str] = ()
    search_hint = ""
    # Each is a method that takes the request and the row, and gives a message or a page.
    verbs: Sequence[str] = ()
    # Each is a method that takes the row, and gives a file.
    downloads: Sequence[str] = ()

    actions = None
    empty_value_display = ""
    sortable_by = ()
    list_per_page = 50
    change_list_template = "admin/console_list.html"
    change_form_template = "admin/console_form.html"

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[Listing]:
        return self.listing

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": self.title})

    def exact_match(self, query: str) -> Q | None:
        """What an index finds for a search, if anything."""
        return None

    def prepare(self, rows: list[Any]) -> None:
        """Adds to a page of rows whatever their columns need, in a fixed number of queries."""

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        try:
            row = super().get_object(request, object_id, from_field)
        except OverflowError:  # Django checks the range of a plain key, but not of a one-to-one key.
            return None
        self.prepare([row] if row else [])
        return row

    def get_form(self, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(*args, **kwargs)
        return type(form.__name__, (form, FreshForm), {})

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        if request.method != "POST" or object_id is None:
            return super().changeform_view(request, object_id, *args, **kwargs)
        with self.locked(request, object_id):
            return super().changeform_view(request, object_id, *args, **kwargs)

    @contextmanager
    def locked(self, request: HttpRequest, object_id: str) -> Iterator[None]:
        """So that a row cannot change between the check that it is as it was seen, and the change."""
        with transaction.atomic():
            row = self.model._default_manager.filter(pk=self.find(request, object_id).pk)
            list(row.select_for_update(no_key=True).values_list("pk"))
            yield

    def find(self, request: HttpRequest, object_id: str) -> Any:
        if row := self.get_object(request, unquote(object_id)):
            return row
        raise Http404

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def url_name(self, page: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{page}"

    def page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        return render(request, template, {**self.admin_site.each_context(request), **context})

    def secret_page(self, request: HttpRequest, title: str, secret: str, advice: str) -> HttpResponse:
        """The secret goes in this response alone. A message would pass through a cookie or the session table."""
        response: Any = self.page(request, "admin/console_secret.html", title=title, secret=secret, advice=advice)
        response.shows_a_secret = True
        return response

    def get_urls(self) -> list[URLPattern]:
        views = dict.fromkeys(self.verbs, require_POST(self.act)) | dict.fromkeys(self.downloads, self.download)
        own = [
            path(f"<path:object_id>/{verb}/", self.admin_site.admin_view(view), {"verb": verb}, self.url_name(verb))
            for verb, view in views.items()
        ]
        return own + super().get_urls()

    def download(self, request: HttpRequest, object_id: str, verb: str) -> HttpResponse:
        return getattr(self, verb)(self.find(request, object_id))

    def act(self, request: HttpRequest, object_id: str, verb: str) -> HttpResponse:
        try:
            outcome = self.act_on_row_as_seen(request, object_id, verb)
        except Problem as problem:
            messages.error(request, problem.detail)
        else:
            if isinstance(outcome, HttpResponse):
                return outcome
            messages.success(request, outcome)
        return redirect(f"admin:{self.url_name('changelist')}")

    def act_on_row_as_seen(self, request: HttpRequest, object_id: str, verb: str) -> Any:
        seen = request.GET.get(SEEN)
        with self.locked(request, object_id) if seen else nullcontext():
            row = self.find(request, object_id)
            if seen and seen != digest_of(self.state_of(row)):
                raise Problem(409, "conflict", "Nothing was done, as that row has changed since the page was loaded.")
            return getattr(self, verb)(request, row)

    def state_of(self, row: Any) -> Any:
        """What must be as the page showed it for a button to act. None if a button means the same at any time."""
        return None

    def buttons(self, row: Any, **offered: Any) -> str:
        """For the verbs that apply to this row. They submit the page's one form of actions."""
        seen = "" if (state := self.state_of(row)) is None else f"?{SEEN}={digest_of(state)}"
        return format_html_join(
            " ",
            '<button form="act" formaction="{}">{}</button>',
            (
                (reverse(f"admin:{self.url_name(verb)}", args=[quote(row.pk)]) + seen, verb.capitalize())
                for verb, applies in offered.items()
                if applies
            ),
        )


class ReadOnlyAdmin(ConsoleAdmin):
    """A row's page shows its columns, and then its `details`."""

    details: Sequence[Column] = ()
    row_template = "admin/console_row.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        if request.method == "POST":
            raise PermissionDenied
        row = self.find(request, object_id)
        columns: list[Any] = [
            getattr(self, each) if isinstance(each, str) else each for each in (*self.list_display, *self.details)
        ]
        facts = {each.short_description: each(row) for each in columns}
        return self.page(request, self.row_template, **{"facts": facts, "row": row, **self.row_context(row)})

    def row_context(self, row: Any) -> dict[str, Any]:
        return {"title": f"{str(self.opts.verbose_name).capitalize()} {row.pk}"}


class LedgerAdmin(ReadOnlyAdmin):
    listing = LedgerListing
    ordering = ("-pk",)
    # How many rows one page may scan for what no index answers.
    window = 20_000


def table(columns: Sequence[Any], rows: Sequence[Any]) -> dict[str, Any]:
    """For admin/console_table.html."""
    return {
        "headings": [each.short_description for each in columns],
        "rows": [[each(row) for each in columns] for row in rows],
    }
