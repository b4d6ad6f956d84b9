"""Takes deleted text out of SQLite's files. On PostgreSQL that is the work of its own vacuum."""

import time
from datetime import timedelta

from django.conf import settings
from django.db import connection

from eirel.db import heartbeats
from eirel.db.sql import query
from eirel.models import Heartbeat

OWED, DONE = "rewrite owed", "rewritten"
REWRITE_EVERY = timedelta(days=1)


def note_deletion() -> None:
    if connection.vendor == "sqlite":
        heartbeats.beat(OWED)


def erase_deleted() -> None:
    """Deleted rows are overwritten at once, but the log has their old pages.

    So, now and then, has the slack of a page that they were once moved from. Only writing the whole file anew
    clears that, and other writers must wait for it, so it is done once a day.
    """
    if connection.in_atomic_block or not Heartbeat.objects.filter(name=OWED).exists():
        return
    _empty_log()
    if DONE not in heartbeats.alive():
        query("VACUUM")
        heartbeats.beat(DONE, REWRITE_EVERY.total_seconds())
        if _empty_log():
            heartbeats.stop(OWED)


def _empty_log() -> bool:
    deadline = time.monotonic() + settings.DATABASE_WAIT_SECONDS
    with connection.wrap_database_errors:
        while not (is_empty := connection.connection.empty_log()) and time.monotonic() < deadline:
            time.sleep(0.1)
    return is_empty
