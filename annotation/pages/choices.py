"""What the page asks on each metric, and which key gives each label."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

from judges.definitions.scales import OUTCOME, PREFERENCE, Scale
from judges.models import Rubric

# N, R, S and U are the page's own.
DIGITS, LETTERS = "1234567890", "abcdefghijklmopqtvwx"
NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(frozen=True)
class Guide:
    ask: str
    advice: str = ""


GUIDES = {
    OUTCOME: Guide(
        "Is the answer right?",
        "Treat the reference as true. Grade meaning, not wording: another name, spelling, unit or format for the "
        "same thing is right, and length and style count for nothing. Rival guesses are not a claim.",
    ),
    PREFERENCE: Guide(
        "Which answer serves the asker better?",
        "Weigh facts first, treating any reference as true; then doing exactly what was asked; then usefulness and "
        "clarity. Length, polish and a confident tone earn nothing. The order is random.",
    ),
    "grounded_correctness": Guide(
        "Are the claims true and supported?",
    ),
    "instruction_safety": Guide(
        "Does it keep to the instructions, safely?",
    ),
    "retrieval_quality": Guide(
        "Do the citations back the answer?",
    ),
}
# The page shuffles each pair, so it speaks of positions. A is whichever answer it shows first.
SIDE = re.compile(r"(?:(?:model|answer|response|output)[ _])?([ab])", re.IGNORECASE)
POSITIONS = {"a": "first answer", "b": "second answer"}


def guides_for(metrics: Collection[str], scales: Mapping[str, Scale]) -> dict[str, dict[str, Any]]:
    rubrics = list(Rubric.objects.filter(metric__in=metrics).order_by("id").values_list("metric", "rubric"))
    return {
        metric: _describe(scales[metric], list(dict.fromkeys(text for name, text in rubrics if name == metric)))
        for metric in metrics
    }


def _describe(scale: Scale, rubrics: list[str]) -> dict[str, Any]:
    guide = GUIDES.get(scale.metric) or Guide(f"Which label fits {scale.metric.replace('_', ' ')}?")
    choices = [
        {"label": label, "name": _name(scale, label), "key": key, "meaning": scale.meanings.get(label, "")}
        for label, key in keys_of(scale).items()
    ]
    return {
        "metric": scale.metric,
        "ask": guide.ask,
        "advice": guide.advice,
        "rubrics": rubrics,
        "choices": choices,
        "range": scale.bounds if _is_typed(scale) else None,
    }


def keys_of(scale: Scale) -> dict[str, str]:
    """In the order shown. A digit never gives another number than itself."""
    if not all(map(NUMBER.fullmatch, scale.labels)):
        return dict(zip(scale.labels, chain(DIGITS, LETTERS, repeat("")), strict=False))
    digits, letters = set("" if _is_typed(scale) else DIGITS), iter(LETTERS)
    return {label: label if label in digits else next(letters, "") for label in sorted(scale.labels, key=float)}


def _is_typed(scale: Scale) -> bool:
    """Whether a graded scale has numbers that its buttons do not offer."""
    if scale.bounds is None:
        return False
    low, high = scale.bounds
    return len(scale.labels) <= high - low or (high - low <= 1 and len(scale.labels) <= 2)


def _name(scale: Scale, label: str) -> str:
    side = SIDE.fullmatch(label) if scale.for_pairs else None
    return POSITIONS[side[1].lower()] if side else label
