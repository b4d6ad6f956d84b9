"""What a batch's owner reads back."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, cast

import orjson

from eirel.db.sql import chunks
from eirel.values.documents import Document, Timestamp
from eirel.values.formats import rfc3339
from eirel.values.inputs import Amount, Share
from eirel.values.problems import Invalid, NotFound, Problem, ProblemDocument
from judges.composite.score import FailureMode, Outcome
from judges.definitions.kinds.outcome import HINTS
from judges.grading.responses import EvalVerdict, MultiVerdict, PairwiseVerdict, RubricVerdict, TaskVerdict
from judges.models import Batch, BatchItem, Item

EXCERPT_LENGTH = 200
PAGE = 500


class BatchStatus(Document):
    id: str
    status: Literal["queued", "running", "paused", "done", "cancelled"]
    total: int
    done: int
    """Items with a response."""
    failed: int
    """Items that ended in an error."""
    cost_usd: Amount | None
    role: str
    versions: list[str]
    """The version that it runs, or for a task one for each judge."""
    created_at: Timestamp
    pause_reason: str | None


class Line(Document):
    index: int
    item_id: str | None
    candidate: str | None


class EvalLine(EvalVerdict, Line):
    pass


class MultiLine(MultiVerdict, Line):
    pass


class PairwiseLine(PairwiseVerdict, Line):
    pass


class TaskLine(TaskVerdict, Line):
    pass


class RubricLine(RubricVerdict, Line):
    pass


class ErrorLine(Line):
    """An item that failed, or has no result yet (the codes `pending` and `cancelled`)."""

    error: ProblemDocument


ResultLine = EvalLine | MultiLine | PairwiseLine | TaskLine | RubricLine | ErrorLine


class ItemFeedback(Document):
    item_id: str | None
    prompt_excerpt: str
    your_response_excerpt: str
    outcome: Outcome
    failure_mode: FailureMode | None
    guidance: str
    composite: Share


class BatchFeedback(Document):
    run_id: str
    """The batch's id."""
    miner_hotkey: str
    """The candidate."""
    composite_score: Share
    """The mean over the judged items."""
    n_items: int
    n_unjudged: int
    per_failure_mode_counts: dict[FailureMode, int]
    largest_gap: str
    """The commonest failure mode, with a hint. Empty if there is none."""
    per_item: list[ItemFeedback]


def status_of(batch: Batch) -> BatchStatus:
    return {
        "id": batch.id,
        "status": cast(Any, batch.status),
        "total": batch.total,
        "done": batch.done,
        "failed": batch.failed,
        "cost_usd": batch.cost_usd,
        "role": batch.role,
        "versions": batch.versions,
        "created_at": rfc3339(batch.created_at),
        "pause_reason": batch.pause_reason or None,
    }


def result_lines(batch: Batch) -> Iterator[bytes]:
    code = "cancelled" if batch.status == Batch.Status.CANCELLED else "pending"
    unfinished = {"error": Problem(409, code, f"This item has no result: the batch is {batch.status}.").document()}
    for start in range(0, batch.total, PAGE):
        page = batch.items.filter(position__gte=start, position__lt=start + PAGE).order_by("position")
        yield b"".join(
            orjson.dumps(
                {"index": position, "item_id": item_id or None, "candidate": candidate or None}
                | (orjson.loads(result) if result else unfinished)
            )
            + b"\n"
            for position, item_id, candidate, result in page.values_list("position", "item_id", "candidate", "result")
        )


def feedback(batch: Batch, candidate: str | None) -> BatchFeedback:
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


def _per_item(rows: list[tuple[str, str]]) -> Iterator[ItemFeedback]:
    results = [(item_id, orjson.loads(result)) for item_id, result in rows]
    items = Item.objects.in_bulk([result["eval"]["req_id"] for _, result in results], field_name="req_id")
    for item_id, result in results:
        graded = result["eval"]
        content = items[graded["req_id"]].fields if graded["req_id"] in items else {}
        yield {
            "item_id": item_id or None,
            "prompt_excerpt": _excerpt(content.get("question", "")),
            "your_response_excerpt": _excerpt(content.get("answers", [""])[0]),
            "outcome": graded["outcome"],
            "failure_mode": graded["failure_mode"],
            "guidance": graded["guidance"],
            "composite": result["composite"]["composite"],
        }


def _excerpt(text: str) -> str:
    text = text.strip()
    return text if len(text) <= EXCERPT_LENGTH else f"{text[: EXCERPT_LENGTH - 1]}…"
