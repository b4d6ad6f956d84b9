"""What makes an empty data folder ready for use."""

import fcntl
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor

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
        # A transaction's lock, on a connection of its own: a pooler could part a session from its lock.
        with closing(connections.create_connection(connection.alias)) as holder, holder.cursor() as cursor:
            cursor.execute("BEGIN")
            cursor.execute("SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
            _migrate()
            cursor.execute("COMMIT")


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
