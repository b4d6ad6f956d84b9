"""How values are written on the wire and in text columns."""

from datetime import UTC, datetime
from typing import Any

import orjson


def rfc3339(instant: datetime) -> str:
    return instant.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def json_text(value: Any) -> str:
    """Stored as text rather than jsonb, which refuses NUL and reorders keys."""
    return orjson.dumps(value).decode()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
