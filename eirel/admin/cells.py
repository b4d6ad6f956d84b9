"""How values look in the console. Each function escapes what it is given."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from django.utils.text import slugify

from eirel.values.formats import counted
from eirel.values.inputs import storable

Column = Callable[[Any], Any]

EXCERPT_LENGTH = 100
PASSAGE_LENGTH = 20_000


def column(title: str, show: Column) -> Column:
    """For `list_display`, and for the facts on a row's own page."""
    show.__name__ = slugify(title)
    return admin.display(description=title)(show)


def absent(why: str) -> str:
    """Words in place of a value, so that what is unknown never looks like zero."""
    return format_html('<span class="absent">{}</span>', why)


def excerpt(text: str, length: int = EXCERPT_LENGTH) -> str:
    return storable(text if len(text) <= length else f"{text[: length - 1]}…")


def passage(value: Any, length: int = PASSAGE_LENGTH) -> str:
    """Stored text of any size, or a JSON value."""
    if value in ("", None):
        return absent("empty")
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    rest = absent(f"and {counted(len(text) - length, 'more character')}") if len(text) > length else ""
    return format_html('<div class="passage" dir="auto">{}</div>{}', storable(text[:length]), rest)


def when(instant: datetime | str | None, otherwise: str = "never") -> str:
    if not instant:
        return absent(otherwise)
    at = datetime.fromisoformat(instant) if isinstance(instant, str) else instant
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', at.isoformat(), f"{at:%Y-%m-%d %H:%M}")


def figure(value: float | None, otherwise: str = "not measured") -> str:
    return absent(otherwise) if value is None else f"{value:.2f}".replace("-", "−")


def percent(share: float | None, otherwise: str = "not measured") -> str:
    return absent(otherwise) if share is None else f"{100 * share:.1f}".removesuffix(".0") + "%"


def dollars(usd: float | None, otherwise: str = "unknown") -> str:
    if usd is None:
        return absent(otherwise)
    # One call costs a fraction of a cent, which must not round to nothing.
    return f"${usd:,.2f}" if usd == 0 or usd >= 0.1 else f"${usd:.4f}" if usd >= 0.001 else f"${usd:.6f}"


def badge(text: str, tone: str = "plain") -> str:
    """The tones are good, warn, bad, busy and plain."""
    return format_html('<span class="badge {}">{}</span>', tone, text)


def badges(texts: list[str]) -> str:
    return format_html_join(" ", "{}", ([badge(text)] for text in texts))


def code(text: str) -> str:
    return format_html("<code>{}</code>", text)


def meter(have: int, need: int) -> str:
    return format_html(
        '<span class="meter{}"><progress value="{}" max="{}"></progress> {} / {}</span>',
        " full" if have >= need else "",
        min(have, need) if need else 1,
        need or 1,
        f"{have:,}",
        f"{need:,}",
    )


def link(text: Any, page: str, *arguments: Any, **query: Any) -> str:
    """`page` is the name of a URL of the console."""
    url = reverse(f"admin:{page}", args=[quote(argument) for argument in arguments])
    return format_html('<a href="{}">{}</a>', f"{url}?{urlencode(query)}" if query else url, text)
