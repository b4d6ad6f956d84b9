"""Times as spreadsheets and logs write them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from dateutil import parser

DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d)(?!\d)(.*)", re.DOTALL)
YEAR_FIRST = re.compile(r"\s*(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)(.*)", re.DOTALL)
CLOCK = re.compile(r"[\s,T]*(?:(\d\d?):(\d\d)(?::(\d\d))?\s*(?:([ap])\.?m\.?)?\s*(?:UTC|GMT|Z)?\s*)?", re.IGNORECASE)
NUMBER = re.compile(r"\s*\d+(\.\d+)?\s*")
SHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ORDERS = ("day-first", "month-first")


class Dates:
    """Reads one column. Whether 03/04 is in March or April is settled by its other dates, and never guessed."""

    def __init__(self, order: str | None, whole_column: Callable[[], Iterable[Any]]) -> None:
        self._order = cache(lambda: order or _order_of(whole_column()))

    def read(self, value: Any) -> Any:
        """What it cannot read is returned as it is, to be read as ISO 8601."""
        if type(value) in (int, float) or (isinstance(value, str) and NUMBER.fullmatch(value)):
            return _from_number(value)
        if not isinstance(value, str) or len(value) > 100 or (value[4:5] == value[7:8] == "-" and _is_iso(value)):
            return value
        if found := YEAR_FIRST.fullmatch(value):
            return _at(int(found[1]), int(found[3]), int(found[4]), found[5])
        if found := DAY_AND_MONTH.fullmatch(value):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            # Nobody who writes dots puts the month first.
            order = "day-first" if found[2] == "." or first == second else self._order()
            if order is None:
                raise ValueError(
                    f"{value.strip()} could have the day or the month first. Say which with --dates day-first "
                    "or --dates month-first, or write dates like 2026-03-01"
                )
            day, month = (first, second) if order == "day-first" else (second, first)
            return _at(year + 2000 * (year < 100), month, day, found[5])
        return _with_month_name(value)


def _order_of(values: Iterable[Any]) -> str | None:
    for value in values:
        found = DAY_AND_MONTH.fullmatch(value) if isinstance(value, str) else None
        if found and max(int(found[1]), int(found[3])) > 12:
            return ORDERS[int(found[3]) > 12]
    return None


def _is_iso(text: str) -> bool:
    try:
        return bool(datetime.fromisoformat(text))
    except ValueError:
        return False


def _at(year: int, month: int, day: int, rest: str) -> datetime:
    if month > 12:
        raise ValueError(f"there is no month {month}. Do the dates mix day-first and month-first?")
    date = datetime(year, month, day, tzinfo=UTC)
    if clock := CLOCK.fullmatch(rest):
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
        hour = hour % 12 + 12 * (clock[4].lower() == "p") if clock[4] else hour
        return date.replace(hour=hour, minute=minute, second=second)
    try:
        return datetime.fromisoformat(f"{date:%Y-%m-%d}T{rest.strip(' ,T').removesuffix('UTC').replace(' ', '')}")
    except ValueError:
        raise ValueError("has a time of day that cannot be read. Write it like 14:30:00+01:00") from None


def _from_number(value: Any) -> Any:
    """A spreadsheet's days, or Unix seconds or milliseconds: since 1982, their ranges do not meet."""
    if isinstance(value, int) and abs(value) > 10**15:
        return value
    number = float(value)
    if 30_000 < number < 80_000:
        return SHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 1000):
        if 4e8 < number / per_second < 4e9:
            return UNIX_EPOCH + timedelta(seconds=number / per_second)
    return str(value)


def _with_month_name(text: str) -> Any:
    def zone(name: str | None, offset: int | None) -> int | None:
        if offset is None and name:
            raise ValueError(name)
        return offset

    try:
        # The parser fills in whatever is left out, which two different defaults reveal.
        first, second = (parser.parse(text, default=datetime(n, n, n), tzinfos=zone) for n in (1, 2))
    except (OverflowError, ValueError):
        return text
    return first if first == second and re.search(r"[A-Za-z]{3}", text) else text
