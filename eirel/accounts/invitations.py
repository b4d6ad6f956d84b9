"""One-time links on which a person sets a password."""

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from eirel.accounts.audit import audit
from eirel.models import User


def invitation_path(user: User, actor: str) -> str:
    """The link is signed over the current password, so setting a new one uses it up."""
    audit(actor, "invited", user=user.username)
    uidb64 = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("invitation", kwargs={"uidb64": uidb64, "token": default_token_generator.make_token(user)})
