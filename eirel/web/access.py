"""Who is calling, and what they may do."""

import ipaddress
from functools import lru_cache
from typing import TYPE_CHECKING, cast

from django.conf import settings
from django.http import HttpRequest
from rest_framework import authentication
from rest_framework.permissions import BasePermission

from eirel.accounts.tokens import find_token
from eirel.models import ROLE_SCOPES, Role, Token, User
from eirel.values.problems import Problem

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView

PROXY_HEADERS = {
    "HTTP_FORWARDED",
    "HTTP_VIA",
    "HTTP_X_FORWARDED_FOR",
    "HTTP_X_FORWARDED_HOST",
    "HTTP_X_FORWARDED_PROTO",
    "HTTP_X_REAL_IP",
}


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: "Request") -> tuple[User, Token] | None:
        if "HTTP_AUTHORIZATION" not in request.META:
            return None
        scheme, _, presented = request.META["HTTP_AUTHORIZATION"].partition(" ")
        token = find_token(presented.strip()) if scheme.lower() == "bearer" else None
        if token is None:
            raise Problem(401, "unauthenticated", "The bearer token is unknown, expired or revoked.")
        return token.user, token


class SessionAuthentication(authentication.SessionAuthentication):
    def enforce_csrf(self, request: "Request") -> None:
        # Given its own request, DRF would parse the body here, ahead of our checks on it.
        super().enforce_csrf(cast("Request", request._request))


class HasScopes(BasePermission):
    """Needs the view's `scopes`, and honours its `admins_only` and `reveals_verdicts`."""

    def has_permission(self, request: "Request", view: "APIView") -> bool:
        if request.user is None:
            raise Problem(401, "unauthenticated", "Send `Authorization: Bearer TOKEN`, or sign in.")
        if getattr(view, "admins_only", False) and not is_admin(request):
            raise Problem(403, "forbidden", "This needs the admin role.")
        # A view that names no scopes is a mistake, and fails closed.
        if missing := set(view.scopes) - scopes_of(request):  # type: ignore[attr-defined]
            raise Problem(403, "forbidden", f"This needs the scope {' and '.join(sorted(missing))}.")
        if is_blind(request) and (getattr(view, "admins_only", False) or getattr(view, "reveals_verdicts", False)):
            raise Problem(403, "forbidden", "Annotators cannot read this, so that they label without seeing verdicts.")
        return True


def caller(request: "Request | HttpRequest") -> User:
    return cast(User, request.user)


def scopes_of(request: "Request") -> frozenset[str]:
    scopes = ROLE_SCOPES[caller(request).role]
    if isinstance(token := request.auth, Token):
        scopes &= frozenset(token.scopes) or ROLE_SCOPES[token.role]
    return scopes


def is_admin(request: "Request") -> bool:
    token = request.auth
    return caller(request).role == Role.ADMIN and (not isinstance(token, Token) or token.role == Role.ADMIN)


def is_blind(request: "Request") -> bool:
    """Whether the caller labels, and so must learn no verdict. An annotator is, whatever token they hold."""
    scopes = scopes_of(request)
    is_annotators_token = "quality:write" in scopes and scopes <= ROLE_SCOPES[Role.ANNOTATOR]
    return caller(request).role == Role.ANNOTATOR or is_annotators_token


def may_curate_labels(request: "Request") -> bool:
    """Whether the caller may label in other names, and label items that the queue did not pick."""
    return is_admin(request) and "evals:write" in scopes_of(request)


def is_from_open_network(request: HttpRequest) -> bool:
    # Behind a proxy every caller has the proxy's address, which says nothing about them.
    if not PROXY_HEADERS.isdisjoint(request.META):
        return False
    if address := _address_of(request.META.get("REMOTE_ADDR", "")):
        for network in settings.OPEN_NETWORKS:
            if address in network:
                return True
    return False


@lru_cache(maxsize=1024)
def _address_of(remote: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(remote)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
