"""Makes sure that somebody can open the console of a new service."""

import secrets

from django.conf import settings

from eirel.models import Role, User
from eirel.runtime.private_files import write_private


def create_first_admin() -> str | None:
    """Returns how to sign in, if no admin could before."""
    # An admin made by create_token has no password, and so cannot open the console.
    if any(user.has_usable_password() for user in User.objects.filter(role=Role.ADMIN)):
        return None
    admin, created = User.objects.get_or_create(username="admin", defaults={"role": Role.ADMIN})
    if not created and (admin.role != Role.ADMIN or admin.has_usable_password()):
        return None
    password = secrets.token_urlsafe(15)
    path = settings.DATA_DIR / "admin_password"
    write_private(path, f"{password}\n")
    admin.set_password(password)
    admin.save()
    return f"Sign in as admin, with the password in {path}"
