from datetime import datetime
from typing import Any, Literal

from config.openapi.shapes.common import Shape


class MetricLabels(Shape):
    metric: str
    labels: list[str]


class ClaimedItem(Shape):
    req_id: str
    req_ts: datetime
    segment: str
    instruction: str
    """The question."""
    output: str
    """The answer. For a pair, the two answers as a JSON array."""
    priority_reason: str
    metrics: list[MetricLabels]
    """What to label, and the labels to choose from."""
    context: dict[str, Any]
    """The reference, the constraints and whatever else the judge saw."""


class Claim(Shape):
    items: list[ClaimedItem]
    lease_expires: datetime | Literal[""]
    """Empty when there are no items."""


class Released(Shape):
    released: int
