"""What the console's own pages share."""

from typing import Any

from django.contrib import admin
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

ROWS_PER_PAGE = 50


def show(request: HttpRequest, name: str, status: int = 200, /, **context: Any) -> HttpResponse:
    return render(request, f"console/{name}.html", {**admin.site.each_context(request), **context}, status=status)


def page_of(request: HttpRequest, rows: Any, size: int = ROWS_PER_PAGE) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))
