"""Lays out claimed items for a person to read. It adds nothing that a judge or another person said."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from annotation.pages.choices import guides_for
from annotation.pages.context import context_of
from annotation.pages.markdown import rendered
from judges.definitions.content import reference_of
from judges.definitions.declarations import all_scales
from judges.definitions.scales import Scale
from judges.models import Item

# Past this many, an item's turns and passages are shown raw, as parsing them would keep the next item waiting.
MAX_RENDERED_EXCERPTS = 50


def cards_of(claimed: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    if not claimed:
        return []
    metrics = {each["req_id"]: [metric["metric"] for metric in each["metrics"]] for each in claimed}
    items, scales = Item.objects.in_bulk(metrics, field_name="req_id"), all_scales()
    guides = guides_for(set().union(*metrics.values()), scales)
    return [_card(items[req_id], [(scales[name], guides[name]) for name in names]) for req_id, names in metrics.items()]


def _card(item: Item, metrics: list[tuple[Scale, dict[str, Any]]]) -> dict[str, Any]:
    content = item.fields
    # A label can be turned back only where its scale says how.
    is_swapped = item.is_pair and all(scale.mirrors for scale, _ in metrics) and bool(random.getrandbits(1))
    return {
        "req_id": item.req_id,
        "segment": item.segment,
        "question": _prose(content["question"]),
        "reference": reference_of(content),
        "context": [
            {
                "title": title,
                "entries": [
                    {"heading": heading, **_prose(text, is_raw=place >= MAX_RENDERED_EXCERPTS)}
                    for place, (text, heading) in enumerate(excerpts)
                ],
            }
            for title, excerpts in context_of(content).items()
        ],
        "answers": [_prose(answer) for answer in content["answers"][:: -1 if is_swapped else 1]],
        "metrics": [_for_swapped_pair(scale, guide) if is_swapped else guide for scale, guide in metrics],
        "shown_first": "AB"[is_swapped] if item.is_pair else None,
    }


def _prose(text: str, *, is_raw: bool = False) -> dict[str, Any]:
    return {"text": text, "tree": None if is_raw else rendered(text)}


def _for_swapped_pair(scale: Scale, guide: dict[str, Any]) -> dict[str, Any]:
    """Each choice keeps its name and key, and stores the label that it means in the original order."""
    return guide | {"choices": [choice | {"label": scale.mirrored(choice["label"])} for choice in guide["choices"]]}
