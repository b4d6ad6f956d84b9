"""Makes sure that somebody can open the console of a new service."""

import secrets
from pathlib import Path

from django.conf import settings
from django.contrib.auth.hashers import check_password, make_password

from eirel.models import Role, User
from eirel.runtime.private_files import write_private

FIRST_ADMIN = "admin"


def password_file() -> Path:
    return settings.DATA_DIR / "admin_password"


class PasswordFileKeeper:
    """A password validator, as Django tells those of every change of password, however it is made."""

    def validate(self, password: str, user: User | None = None) -> None:
        pass

    def get_help_text(self) -> str:
        return ""

    def password_changed(self, password: str, user: User) -> None:
        if user.username == FIRST_ADMIN:
            password_file().unlink(missing_ok=True)


def remove_dead_password_file() -> None:
    """The password may have been changed on another host, or by restoring a backup."""
    if password_file().exists():
        admin = User.objects.filter(username=FIRST_ADMIN).first()
        if not (admin and check_password(password_file().read_text().strip(), admin.password)):
            password_file().unlink(missing_ok=True)


def create_first_admin() -> str | None:
    """Returns how to sign in, if no admin could before."""
    remove_dead_password_file()
    # An admin made by create_token has no password, and so cannot open the console.
    if any(user.has_usable_password() for user in User.objects.filter(role=Role.ADMIN)):
        return None
    admin, created = User.objects.get_or_create(username=FIRST_ADMIN, defaults={"role": Role.ADMIN})
    if not created and (admin.role != Role.ADMIN or admin.has_usable_password()):
        return None
    password = secrets.token_urlsafe(15)
    write_private(password_file(), f"{password}\n")
    admin.password = make_password(password)  # Not `set_password`, which would count as a change of it.
    admin.save()
    return f"Sign in as admin, with the password in {password_file()}"
