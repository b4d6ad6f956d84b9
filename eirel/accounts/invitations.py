"""One-time links on which a person sets a password."""

from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db.models import F
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from eirel.accounts.audit import audit
from eirel.models import User


class LinkSigner(PasswordResetTokenGenerator):
    """A link is signed over the current password, so setting one uses it up, and over the user's `link_serial`."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)}{user.link_serial or ''}"


def invitation_path(user: User, actor: str) -> str:
    """It ends the user's earlier links."""
    User.objects.filter(pk=user.pk).update(link_serial=F("link_serial") + 1)
    user.refresh_from_db()
    audit(actor, "invited", user=user.username)
    uidb64 = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("invitation", kwargs={"uidb64": uidb64, "token": LinkSigner().make_token(user)})
