"""Lays out claimed items for a person to read. It adds nothing that a judge or another person said."""

import random
from typing import Any

import orjson

from annotation.pages.meanings import guides_for
from eirel.values.formats import json_text
from judges.definitions.kinds.base import reference_of
from judges.definitions.scales import other_way_round
from judges.models import Item

IN_REFERENCE = {"expected_answer", "expected_claims"}
# In reading order. A field that is not listed follows under its own name.
TITLES = {
    "conversation_summary": "Earlier in the conversation",
    "conversation_recent": "Turns before the question",
    "attached_summary": "Summary of the attachment",
    "attached_full": "Attachment",
    "constraints": "Constraints",
    "must_not_claim": "Must not claim",
    "required_tool": "Required tool",
    "oracle_source": "Source of the reference",
    "candidate_citations": "The answer's citations",
}
ORACLE_SOURCES = {"three_oracle": "Other models, so it may be disputed."}


def cards_of(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Takes the items of a claim."""
    pairs = Item.objects.filter(req_id__in=[item["req_id"] for item in items], is_pair=True)
    pair_ids = set(pairs.values_list("req_id", flat=True))
    guides = guides_for({metric["metric"] for item in items for metric in item["metrics"]})
    return [_card(item, item["req_id"] in pair_ids, guides) for item in items]


def _card(item: dict[str, Any], is_pair: bool, guides: dict[str, dict[str, Any]]) -> dict[str, Any]:
    answers = orjson.loads(item["output"]) if is_pair else [item["output"]]
    metrics = [guides[metric["metric"]] for metric in item["metrics"]]
    is_swapped = is_pair and bool(random.getrandbits(1))
    if is_swapped:
        answers, metrics = answers[::-1], [_for_swapped_pair(guide) for guide in metrics]
    reference = reference_of(item["context"]) or ""
    return {
        "req_id": item["req_id"],
        "segment": item["segment"],
        "question": item["instruction"],
        "claims": [line.split(" | ") for line in reference.splitlines() if line.strip()],
        "context": _context(item["context"]),
        "answers": answers,
        "metrics": metrics,
        # A note speaks of the answers as they were shown, which its later reader cannot see.
        "note_prefix": f"({'B' if is_swapped else 'A'} was shown first.) " if is_pair else "",
    }


def _for_swapped_pair(guide: dict[str, Any]) -> dict[str, Any]:
    """Each choice keeps its name and key, and stores the label that it means in the original order."""
    return guide | {"choices": [choice | {"label": other_way_round(choice["label"])} for choice in guide["choices"]]}


def _context(fields: dict[str, Any]) -> list[dict[str, Any]]:
    names = [name for name in TITLES | fields if name in fields and name not in IN_REFERENCE]
    return [{"title": TITLES.get(name, name), "entries": _entries(name, fields[name])} for name in names]


def _entries(name: str, value: Any) -> list[str]:
    if name == "oracle_source":
        return [ORACLE_SOURCES.get(value, value)]
    return [_text(entry) for entry in (value if isinstance(value, list) else [value])]


def _text(entry: Any) -> str:
    if isinstance(entry, dict) and entry.keys() == {"role", "content"}:
        return f"{entry['role']}: {entry['content']}"
    return entry if isinstance(entry, str) else json_text(entry)
