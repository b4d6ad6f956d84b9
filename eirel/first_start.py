"""What makes an empty data folder ready for use."""

import fcntl
import secrets
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from eirel.db import query
from eirel.models import Role, User
from eirel.private_files import write_private

MIGRATION_LOCK = 8095


def prepare_database() -> None:
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        # Processes that start together, on one host or on several, migrate one at a time.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if connection.vendor == "sqlite":
            if not (path := Path(connection.settings_dict["NAME"])).exists():
                path.touch(mode=0o600)
            _migrate()
            return
        query("SET lock_timeout = 0")
        query("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            _migrate()
        finally:
            query("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
            query("RESET lock_timeout")


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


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
