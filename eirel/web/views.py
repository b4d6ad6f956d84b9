"""The bases of our API views."""

import json
import logging
import re
from functools import lru_cache
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, HttpResponseBase
from django.http.request import split_domain_port, validate_host
from pydantic_core import from_json
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.request import Request
from rest_framework.views import APIView

from eirel.runtime.event_loop import in_database_thread
from eirel.values.problems import Invalid, Problem
from eirel.web.access import is_from_open_network
from eirel.web.errors import as_problem, problem_response

logger = logging.getLogger(__name__)

SURROGATE = re.compile("[\ud800-\udfff]")
# Mending these could make two names into one, so they are left for their checks to refuse.
NAME_FIELDS = {"segment", "item_id", "candidate", "case"}


def _sent_json(request: Request | HttpRequest) -> bytes:
    # A web page cannot send this content type to another site without that site's consent.
    if request.META.get("CONTENT_TYPE", "").partition(";")[0].strip().lower() != "application/json":
        raise Problem(415, "bad_request", "Send the body as JSON, with `Content-Type: application/json`.")
    return request.body


def json_body(request: Request | HttpRequest) -> Any:
    sent = _sent_json(request)
    try:
        # Unlike orjson, json lets NaN and lone surrogates through to the check that names their field.
        return json.loads(sent)
    except RecursionError:
        raise Invalid("body: is nested too deeply") from None
    except UnicodeDecodeError as error:
        raise Invalid(f"body: is not valid UTF-8 at byte {error.start}") from None
    except json.JSONDecodeError as error:
        raise Invalid(f"body: is not valid JSON: {error}") from None
    except ValueError:
        raise Invalid("body: holds an integer with too many digits") from None


def judged_body(request: Request | HttpRequest) -> Any:
    """A request to judge, or a batch of them. Half an emoji, as a stream cut short leaves it, becomes U+FFFD."""
    try:
        # It refuses such a half, so what it reads needs no mending.
        return from_json(_sent_json(request), cache_strings="keys")
    except ValueError:
        body = json_body(request)
    return _mended(body) if isinstance(body, dict) else body


def _mended(body: dict[str, Any]) -> Any:
    try:
        mended = json.loads(SURROGATE.sub("\ufffd", json.dumps(body, ensure_ascii=False)))
    except RecursionError:
        raise Invalid("body: is nested too deeply") from None
    items = zip(body["items"], mended["items"], strict=True) if isinstance(body.get("items"), list) else ()
    for sent, kept in [(body, mended), *items]:
        if isinstance(sent, dict):
            kept.update({name: sent[name] for name in NAME_FIELDS & sent.keys()})
    return mended


@lru_cache(maxsize=64)
def _is_listed(host: str, allowed: tuple[str, ...]) -> bool:
    """What `get_host` checks, which takes it a tenth of the composite route's time."""
    domain, _ = split_domain_port(host)
    return bool(domain) and validate_host(domain, allowed)


class ApiView(APIView):
    scopes: tuple[str, ...]
    admins_only = False
    # A verdict could be worked out from its answers, so it refuses those who label.
    reveals_verdicts = False
    http_method_names = ["get", "head", "post"]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Each route has one format, whatever the caller accepts."""
        return self.get_renderers()[0], "application/json"


class LoopView(ApiView):
    """A view that runs on the event loop, with no middleware and no thread of its own.

    It is either public (no `scopes`), or open to tokenless callers from EIREL_OPEN_NETWORKS.
    """

    view_is_async = True
    # In place of a 413, it is called with an empty body and with `request.is_oversize` set.
    answers_oversize = False

    async def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        try:
            method = "get" if request.method == "HEAD" else (request.method or "").lower()
            if method not in {"get", "post"} or not hasattr(self, method):
                raise MethodNotAllowed(request.method or "")
            if self.scopes:
                if not _is_listed(request.META.get("HTTP_HOST", ""), tuple(settings.ALLOWED_HOSTS)):
                    request.get_host()  # Stops a page whose own name has been pointed at this address.
                if "HTTP_AUTHORIZATION" in request.META or not is_from_open_network(request):
                    await in_database_thread(self.check_credentials, request)
            return await getattr(self, method)(request, *args, **kwargs)
        except Exception as error:
            response = problem_response(as_problem(error), request.path)
            if response.status_code == 405:
                response["Allow"] = "POST" if hasattr(self, "post") else "GET, HEAD"
            return response

    def check_credentials(self, request: HttpRequest) -> None:
        if session_key := request.COOKIES.get(settings.SESSION_COOKIE_NAME):
            request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
            request.user = get_user(request)
        api_request = self.initialize_request(request)
        if api_request.user is None:
            address = request.META.get("REMOTE_ADDR")
            cause = "came through a proxy or is outside EIREL_OPEN_NETWORKS"
            logger.warning("Refused a tokenless call from %s, which %s", address, cause)
            raise Problem(401, "unauthenticated", f"Send `Authorization: Bearer TOKEN`: this call {cause}.")
        self.check_permissions(api_request)
