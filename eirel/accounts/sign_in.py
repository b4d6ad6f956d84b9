"""Password sign-in. django-axes counts the failures, and this says whose they are and how many are too many.

A stranger must not be able to lock somebody out. So a browser in which a person has signed in before has a count of
its own, which nobody else can add to (OWASP's "device cookie").
"""

import hashlib
from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.handlers.proxy import AxesProxyHandler
from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse

from eirel.accounts.audit import audit
from eirel.models import User
from eirel.values.inputs import storable

# Failures from one source on one name, and from anywhere on a name or from one source on any.
MAX_FAILURES = 5
MAX_WIDE_FAILURES = 50
KNOWN_BROWSER = "known_browser"
KNOWN_BROWSER_SECONDS = 365 * 86_400


class ThrottledBackend(ModelBackend):
    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **extra: Any
    ) -> User | None:
        if request and not AxesProxyHandler.is_allowed(request, {"username": username}):
            raise ValidationError("Too many failed sign-ins. Try again in 15 minutes.", code="throttled")
        user = super().authenticate(request, username, password, **extra)
        address = str((request and client_address(request)) or "unknown")
        audit(storable(username or "")[:150], "signed_in" if user else "sign_in_failed", address=address)
        return user


class Throttle(AxesDatabaseHandler):
    """axes has one limit for all its counts. Ours has two, for the three of AXES_LOCKOUT_PARAMETERS."""

    def is_locked(self, request: HttpRequest, credentials: dict[str, Any] | None = None) -> bool:
        on_both, *wide = (
            sum(attempts.values_list("failures_since_start", flat=True))
            for attempts in self.get_user_attempts(request, credentials)
        )
        return on_both >= MAX_FAILURES or (max(wide) >= MAX_WIDE_FAILURES and not _known_name(request))


def remember_browser(response: HttpResponse, user: User) -> HttpResponse:
    options: dict[str, Any] = {"httponly": True, "samesite": "Lax", "secure": settings.HTTPS}
    response.set_signed_cookie(KNOWN_BROWSER, _digest(user.username).hex(), max_age=KNOWN_BROWSER_SECONDS, **options)
    return response


def source(request: HttpRequest) -> str:
    """Whose failure this is. axes takes only an address, so a browser is given a private one."""
    if name := _known_name(request):
        return _private_address(f"known to {name}")
    address = client_address(request)
    if address is None:
        # All callers have the proxy's address. One who keeps changing this cookie meets the limit on the name.
        return _private_address(request.COOKIES.get(settings.CSRF_COOKIE_NAME, ""))
    # One subscriber holds a whole /64.
    return str(IPv6Address(int(address) >> 64 << 64) if address.version == 6 else address)


def client_address(request: HttpRequest) -> Any:
    """None behind a proxy that does not say. Only the header's last entry is the proxy's own word."""
    written = request.META.get("HTTP_X_FORWARDED_FOR" if settings.HTTPS else "REMOTE_ADDR", "").rpartition(",")[2]
    with suppress(ValueError):
        address = ip_address(written.strip())
        return getattr(address, "ipv4_mapped", None) or address
    return None


def _known_name(request: HttpRequest) -> str | None:
    """The name that is being tried, if it has signed in with this browser."""
    name = request.POST.get("username", "").strip()
    signed = request.get_signed_cookie(KNOWN_BROWSER, default=None, max_age=KNOWN_BROWSER_SECONDS)
    return name if signed == _digest(name).hex() else None


def _private_address(identity: str) -> str:
    return str(IPv6Address(b"\xfd" + _digest(identity)[:15]))


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
