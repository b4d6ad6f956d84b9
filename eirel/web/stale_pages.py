"""For a button that is pressed on a page that has outlived its session."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme


def page_left(request: HttpRequest) -> str:
    """The page that a form was on. The form's own address may take nothing but a POST."""
    referer, host = request.headers.get("Referer", ""), request.get_host()
    if not url_has_allowed_host_and_scheme(referer, host):
        return "/"
    page = urlunsplit(("", "", *urlsplit(referer)[2:4], ""))
    return page if page.startswith("/") and url_has_allowed_host_and_scheme(page, host) else "/"


class EndedSessionMiddleware(MiddlewareMixin):
    """It comes before the CSRF check, which would read a stranger's upload, and refuse it less helpfully."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        match: Any = request.resolver_match
        if request.method != "POST" or match.namespace != "admin" or request.user.is_authenticated:
            return None
        if match.url_name == "logout":
            return redirect("sign-in")
        messages.warning(request, "Your session had ended, so nothing was done. Sign in, and try again.")
        return redirect_to_login(page_left(request))
