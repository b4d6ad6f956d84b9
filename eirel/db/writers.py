"""Tells who is in the middle of writing to a table."""

from django.db import connection
from django.db.models import Model

from eirel.db.sql import query

HOLDERS = """SELECT virtualtransaction FROM pg_locks WHERE relation = %s::regclass AND mode = 'RowExclusiveLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND pid <> pg_backend_pid()"""


def open_writers(model: type[Model]) -> set[str]:
    """The other transactions that may yet commit rows below the highest id. On SQLite, ids come in order."""
    if connection.vendor != "postgresql":
        return set()
    return {holder for (holder,) in query(HOLDERS, [model._meta.db_table])}
