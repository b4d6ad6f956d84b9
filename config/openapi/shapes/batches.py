from datetime import datetime
from typing import Literal

from config.openapi.shapes.common import Problem, Shape
from config.openapi.shapes.judges import EvalVerdict, MultiVerdict, PairwiseVerdict, RubricVerdict, TaskVerdict
from eirel.values.inputs import Amount, Share
from judges.composite.score import FailureMode, Outcome


class Batch(Shape):
    id: str
    status: Literal["queued", "running", "paused", "done", "cancelled"]
    total: int
    done: int
    """Items with a response."""
    failed: int
    """Items that ended in an error."""
    cost_usd: Amount | None
    role: str
    created_at: datetime
    pause_reason: str | None


class Line(Shape):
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

    error: Problem


ResultLine = EvalLine | MultiLine | PairwiseLine | TaskLine | RubricLine | ErrorLine


class ItemFeedback(Shape):
    item_id: str | None
    prompt_excerpt: str
    your_response_excerpt: str
    outcome: Outcome
    failure_mode: FailureMode | None
    guidance: str
    composite: Share


class Feedback(Shape):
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
