"""The console's cells, for its templates."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.conf import settings
from django.utils.html import format_html

from annotation.pages.context import context_of
from eirel.admin import cells
from eirel.values.formats import counted
from evals.console.plots import position
from judges.admin import batches
from judges.definitions.content import stated_reference

register = template.Library()

for cell in (cells.badge, cells.dollars, cells.excerpt, cells.meter, cells.passage, cells.percent, cells.when, counted):
    register.filter(cell)
register.filter("batch_status", batches.status)


@register.filter
def figure(value: Any) -> str:
    # A template reads an absent key as an empty string.
    return cells.figure(None if value == "" else value)


@register.filter
def thousands(count: int) -> str:
    return f"{count:,}"


@register.filter
def titled_parts(content: dict[str, Any]) -> list[tuple[str, Any]]:
    """An item's content in reading order."""
    answers, reference = content["answers"], stated_reference(content)
    titles = ["Answer A", "Answer B"] if len(answers) == 2 else ["Answer"]
    context = [
        (title, "\n\n".join(f"{heading}: {text}" if heading else text for text, heading in excerpts))
        for title, excerpts in context_of(content).items()
    ]
    given = [("Question", content["question"]), *zip(titles, answers, strict=False)]
    return [*given, *([("Reference", reference)] if reference else []), *context]


@register.simple_tag
def kappa_bar(reading: dict[str, Any]) -> str:
    floor = (reading["floors"] or {}).get("judge_kappa_floor", settings.FLOORS.judge_kappa_floor)
    is_refused = any(refusal["floor"] == "JudgeKappaFloor" for refusal in reading["refusals"])
    return _interval(reading["kappa"], reading["kappa_ci"], "warn" if is_refused else "good", floor)


@register.simple_tag
def share_bar(share: dict[str, float], tone: str) -> str:
    return _interval(share["value"], (share["low"], share["high"]), tone)


def _interval(value: float, bounds: Sequence[float], tone: str, floor: float | None = None) -> str:
    """On a scale from 0 to 1. The figures stand beside it, so screen readers skip it."""
    return format_html(
        '<svg class="interval {}" aria-hidden="true"><line class="track" x2="100%" y1="50%" y2="50%"/>'
        '<line class="range" x1="{}%" x2="{}%" y1="50%" y2="50%"/>{}<circle cx="{}%" cy="50%" r="4"/></svg>',
        tone,
        *map(position, bounds),
        format_html('<line class="floor" x1="{0}%" x2="{0}%" y2="100%"/>', position(floor)) if floor else "",
        position(value),
    )


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """For keys that users choose: in a template, `.items` would find one named "items" first."""
    return list(mapping.items())
