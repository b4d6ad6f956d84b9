"""The admin site: who may open it, and its menu."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.module_loading import import_string

from eirel.models import Role
from eirel.values.problems import NotFound, Problem
from eirel.web.errors import as_problem
from eirel.web.repeats import act_once

# By name, as a URLconf is: the pages import the apps' admins, and those need this site.
PAGES = "evals.console.urls.PAGES"
UNUSED_ROUTES = {"index", "autocomplete", "view_on_site"}
MENU = {
    "": {"Overview": "index", "Judges": "subjects"},
    "Decide": {"Leaderboard": "leaderboard", "Comparison": "comparison", "Trend": "trend"},
    "Ledger": {
        "Items": "judges_item_changelist",
        "Verdicts": "judges_verdict_changelist",
        "Batches": "judges_batch_changelist",
        "Import and export": "files",
    },
    "Labelling": {
        "Labels": "annotation_label_changelist",
        "Skips": "annotation_skip_changelist",
        "Annotators": "annotators",
        "Label targets": "annotation_pool_changelist",
        "Leases": "annotation_lease_changelist",
    },
    "Set-up": {
        "Versions": "versions",
        "Rubric judges": "judges_rubric_changelist",
        "Metrics": "judges_metric_changelist",
        "Webhooks": "evals_webhook_changelist",
    },
    "Access": {
        "Users": "eirel_user_changelist",
        "Tokens": "eirel_token_changelist",
        "Audit log": "eirel_auditevent_changelist",
    },
}


class Console(admin.AdminSite):
    site_header = site_title = "eirel-judge"
    # Our menu takes the place of the stock one.
    enable_nav_sidebar = False

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and getattr(request.user, "role", None) == Role.ADMIN

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return {**super().each_context(request), "menu": menu(request.path) if self.has_permission(request) else {}}

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        @wraps(view)
        def explaining(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            try:
                return act_once(view, request, *args, **kwargs)
            except (Http404, NotFound):
                return self.refuse(request, NotFound("There is nothing at this address."))
            except (Problem, OperationalError) as error:
                return self.refuse(request, as_problem(error))

        return super().admin_view(explaining, cacheable)

    def refuse(self, request: HttpRequest, problem: Problem) -> HttpResponse:
        context = {**self.each_context(request), "title": problem.document()["title"], "detail": problem.detail}
        return render(request, "console/problem.html", context, status=problem.status)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Everybody signs in on the one page."""
        if self.has_permission(request):
            return redirect("admin:index")
        if request.user.is_authenticated:
            return self.refuse(request, Problem(403, "forbidden", "Only an admin can open the console."))
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")

    def get_urls(self) -> list[Any]:
        pages = import_string(PAGES)
        stock = [url for url in super().get_urls() if getattr(url, "name", None) not in UNUSED_ROUTES]
        return [*(path(route, self.admin_view(view), name=name) for route, view, name in pages), *stock]


def menu(here: str) -> dict[str, list[tuple[str, str, bool]]]:
    """For each group, its entries' titles and addresses, and whether this page is under them."""
    urls = {name: reverse(f"admin:{name}") for entries in MENU.values() for name in entries.values()}
    current = max((url for url in urls.values() if here.startswith(url)), key=len, default="")
    return {
        group: [(title, urls[name], urls[name] == current) for title, name in entries.items()]
        for group, entries in MENU.items()
    }
