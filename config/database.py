"""How Django connects to SQLite or PostgreSQL."""

from pathlib import Path
from typing import Any

import environ


def database_at(url: str, data_dir: Path, wait_seconds: int) -> dict[str, Any]:
    database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": data_dir / "db.sqlite3"}
    if url:
        if not url.startswith(("postgres://", "postgresql://", "sqlite://")):
            raise SystemExit("EIREL_DATABASE_URL must look like postgresql://user:password@host/name.")
        database = environ.Env.db_url_config(url)
    if database["ENGINE"].endswith("sqlite3"):
        database["ENGINE"] = "eirel.db.sqlite"
        database["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": wait_seconds,
            # A cached statement keeps its last values, and ours hold whole groups of answers.
            "cached_statements": 16,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        }
    else:
        database["ENGINE"] = "eirel.db.postgresql"
        database["OPTIONS"] = {"connect_timeout": 5, **database.get("OPTIONS", {})}
    return {**database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
