"""What a batch's owner reads back."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import orjson

from eirel.db.sql import chunks
from eirel.values.formats import json_text, rfc3339
from eirel.values.problems import Invalid, NotFound, Problem
from judges.definitions.kinds.outcome import HINTS
from judges.models import Batch, BatchItem, Item

EXCERPT_LENGTH = 200
PAGE = 500


def status_of(batch: Batch) -> dict[str, Any]:
    return {
        "id": batch.id,
        "status": batch.status,
        "total": batch.total,
        "done": batch.done,
        "failed": batch.failed,
        "cost_usd": batch.cost_usd,
        "role": batch.role,
        "created_at": rfc3339(batch.created_at),
        "pause_reason": batch.pause_reason or None,
    }


def result_lines(batch: Batch) -> Iterator[str]:
    code = "cancelled" if batch.status == Batch.Status.CANCELLED else "pending"
    unfinished = {"error": Problem(409, code, f"This item has no result: the batch is {batch.status}.").document()}
    for start in range(0, batch.total, PAGE):
        page = batch.items.filter(position__gte=start, position__lt=start + PAGE).order_by("position")
        yield "".join(
            json_text(
                {"index": position, "item_id": item_id or None, "candidate": candidate or None}
                | (orjson.loads(result) if result else unfinished)
            )
            + "\n"
            for position, item_id, candidate, result in page.values_list("position", "item_id", "candidate", "result")
        )


def feedback(batch: Batch, candidate: str | None) -> dict[str, Any]:
    """It is meant for the candidate, so it holds nothing of the expected answers or of rivals."""
    if batch.role != "task":
        raise Problem(409, "conflict", "Only a batch with the role task has feedback.")
    if candidate is None:
        candidates = list(batch.items.values_list("candidate", flat=True).distinct()[:2])
        if len(candidates) > 1:
            raise Invalid("candidate: is required, as this batch has several")
        candidate = candidates[0]
    own = batch.items.filter(candidate=candidate)
    rows = own.filter(state=BatchItem.State.DONE).order_by("position").values_list("item_id", "result")
    per_item = [entry for page in chunks(rows) for entry in _per_item(page)]
    if not per_item:
        raise NotFound("This batch has no judged item of that candidate.")
    modes = Counter(entry["failure_mode"] for entry in per_item if entry["failure_mode"])
    gaps = [f"{mode} ({count}/{len(per_item)} items): {HINTS[mode]}" for mode, count in modes.most_common(1)]
    return {
        "run_id": batch.id,
        "miner_hotkey": candidate,
        "composite_score": sum(entry["composite"] for entry in per_item) / len(per_item),
        "n_items": len(per_item),
        "n_unjudged": own.count() - len(per_item),
        "per_failure_mode_counts": dict(modes.most_common()),
        "largest_gap": "".join(gaps),
        "per_item": per_item,
    }


def _per_item(rows: list[tuple[str, str]]) -> Iterator[dict[str, Any]]:
    results = [(item_id, orjson.loads(result)) for item_id, result in rows]
    items = Item.objects.in_bulk([result["eval"]["req_id"] for _, result in results], field_name="req_id")
    for item_id, result in results:
        graded = result["eval"]
        content = items[graded["req_id"]].fields if graded["req_id"] in items else {}
        yield {
            "item_id": item_id or None,
            "prompt_excerpt": _excerpt(content.get("question", "")),
            "your_response_excerpt": _excerpt(content.get("answers", [""])[0]),
            **{key: graded[key] for key in ("outcome", "failure_mode", "guidance")},
            "composite": result["composite"]["composite"],
        }


def _excerpt(text: str) -> str:
    text = text.strip()
    return text if len(text) <= EXCERPT_LENGTH else f"{text[: EXCERPT_LENGTH - 1]}…"
