"""What makes an empty data folder ready for use."""

import fcntl
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from eirel.db.sql import query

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
