"""A form that is sent twice, by a double click or a reload, acts once.

Django masks the CSRF token afresh for each page that it serves, so the same token with the same values is the same
form again, and no form needs a field of its own for this.
"""

import json
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from eirel.models import Submission
from eirel.web.stale_pages import page_left

WAIT_SECONDS = 10
POLL_SECONDS = 0.1
REPEATED = "That form had been sent already, so nothing was done again."
SHOWN_ONCE = f"{REPEATED} A token or link is shown only once: if you lost it, make another."
UNFINISHED = "That form has been sent already, and the work is not finished. Look again in a moment."


def act_once(view: Callable[..., Any], request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
    """A view has acted if it redirects, or if its response has `shows_a_secret` set."""
    if request.method != "POST" or len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
        return view(request, *args, **kwargs)
    digest = _digest(request)
    if not Submission.objects.get_or_create(digest=digest)[1]:
        return _repeat(request, digest) or act_once(view, request, *args, **kwargs)
    submission, outcome = Submission.objects.filter(digest=digest), None
    try:
        response = view(request, *args, **kwargs)
        outcome = _outcome(request, response)
    finally:
        if outcome:
            submission.update(outcome=outcome)
        else:
            submission.delete()
    Submission.objects.filter(at__lt=timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)).delete()
    return response


def _digest(request: HttpRequest) -> str:
    files = [(name, file.name, file.size) for name, sent in request.FILES.lists() for file in sent]
    form = [request.user.pk, request.get_full_path(), list(request.POST.lists()), files]
    return salted_hmac(__name__, json.dumps(form), algorithm="sha256").hexdigest()


def _outcome(request: HttpRequest, response: HttpResponseBase) -> dict[str, Any] | None:
    """Where a repeat leads and what it says there. None if the view did not act."""
    if getattr(response, "shows_a_secret", False):
        return {"location": page_left(request), "messages": [(messages.WARNING, SHOWN_ONCE)]}
    if not response.has_header("Location"):
        return None
    # A browser shows only the answer to the last click, so that answer must say what the first one did.
    said: Any = messages.get_messages(request)
    told = [(message.level, str(message)) for message in said._queued_messages]
    return {"location": response["Location"], "messages": [*told, (messages.INFO, REPEATED)]}


def _repeat(request: HttpRequest, digest: str) -> HttpResponseBase | None:
    """None if the first sending turns out not to have acted."""
    deadline = time.monotonic() + WAIT_SECONDS
    while (first := Submission.objects.filter(digest=digest).first()) and not first.outcome:
        if time.monotonic() > deadline:
            messages.warning(request, UNFINISHED)
            return redirect(page_left(request))
        time.sleep(POLL_SECONDS)
    if first is None:
        return None
    for level, text in first.outcome["messages"]:
        messages.add_message(request, level, text)
    return redirect(first.outcome["location"])
