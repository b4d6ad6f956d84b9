"""What each label means, in the same terms as the judges' prompts, and which key gives it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from judges.definitions.declarations import all_scales
from judges.definitions.scales import OUTCOME, PREFERENCE, Scale
from judges.models import Rubric

# One for each of a metric's 20 labels. N, S and U are the page's own.
KEYS = "1234567890abcdefghij"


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
POSITIONS = {"A": "first answer", "B": "second answer"}


def guides_for(metrics: Collection[str]) -> dict[str, dict[str, Any]]:
    scales = all_scales()
    rubrics = list(Rubric.objects.filter(metric__in=metrics).order_by("id").values_list("metric", "rubric"))
    return {
        metric: _describe(scales[metric], list(dict.fromkeys(text for name, text in rubrics if name == metric)))
        for metric in metrics
    }


def _describe(scale: Scale, rubrics: list[str]) -> dict[str, Any]:
    guide = GUIDES.get(scale.metric) or Guide(f"Which label fits {scale.metric.replace('_', ' ')}?")
    names = POSITIONS if scale.for_pairs else {}
    choices = [
        {
            "label": label,
            "name": names.get(label, label),
            "key": KEYS[place : place + 1],
            "meaning": scale.meanings.get(label, ""),
        }
        for place, label in enumerate(scale.labels)
    ]
    return {"metric": scale.metric, "ask": guide.ask, "advice": guide.advice, "rubrics": rubrics, "choices": choices}
