"""Password sign-in that throttles guessing. The audit log is its memory, so all processes share it."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import timezone

from eirel.accounts.audit import audit
from eirel.models import AuditEvent, User
from eirel.values.inputs import storable

WINDOW = timedelta(minutes=15)
# Failures from one address on one name, and from anywhere on a name or from one address on any.
MAX_FAILURES = 5
MAX_WIDE_FAILURES = 50


class ThrottledBackend(ModelBackend):
    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **extra: Any
    ) -> User | None:
        name, address = storable(username or "")[:150], request.META.get("REMOTE_ADDR", "") if request else ""
        failures = AuditEvent.objects.filter(action="sign_in_failed", at__gt=timezone.now() - WINDOW)
        on_name, from_address = failures.filter(actor=name), failures.filter(detail__address=address)
        wide = max(on_name.count(), from_address.count())
        if (on_name & from_address).count() >= MAX_FAILURES or wide >= MAX_WIDE_FAILURES:
            raise ValidationError("Too many failed sign-ins. Try again in 15 minutes.", code="throttled")
        user = super().authenticate(request, username, password, **extra)
        audit(name, "signed_in" if user else "sign_in_failed", address=address)
        return user
