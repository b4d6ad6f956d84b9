"""One claim's choice of items, and the conditions that every strategy puts on them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from annotation.models import Source
from annotation.queue.sweeps import is_held
from judges.definitions.scales import WITHDRAWN


@dataclass
class Offers:
    count: int
    annotator: str
    # As SQL text. Leases that end by then are free.
    now: str
    withheld: Collection[int] = ()
    # Offers no more first labels than the pool wants. A claim through the API is filled beyond that.
    is_trimmed: bool = False
    # Each item, with why it is offered.
    reasons: dict[int, str] = field(default_factory=dict)

    @property
    def room(self) -> int:
        return self.count - len(self.reasons)

    @property
    def enough(self) -> int:
        """So many rows fill the claim, even if all that it must leave out are among them."""
        return self.count + len(self.withheld)

    @property
    def values(self) -> list[str]:
        """For `may_have`."""
        return [self.now, self.annotator, self.annotator]

    def fill(self, items: Iterable[int], reason: str, most: int | None = None) -> None:
        goal = len(self.reasons) + min(self.room, self.room if most is None else most)
        left = iter(items)
        while len(self.reasons) < goal and (item := next(left, None)) is not None:
            if item not in self.withheld:
                self.reasons.setdefault(item, reason)


def may_have(item: str, pool: str | None = None) -> str:
    """Nobody holds it, and this person has not skipped it and has no label on it that stands."""
    on_metric = f"AND metric = (SELECT metric FROM annotation_pool WHERE id = {pool})" if pool else ""
    return (
        f"NOT {is_held(item)} AND NOT EXISTS "
        f"(SELECT 1 FROM annotation_skip WHERE item_id = {item} AND annotator = %s AND stands LIMIT 1 OFFSET 0) "
        f"AND COALESCE((SELECT label = '{WITHDRAWN}' FROM annotation_label WHERE item_id = {item} AND annotator = %s "
        f"{on_metric} AND source <> '{Source.ORDER_UNKNOWN}' ORDER BY at DESC, id DESC LIMIT 1), TRUE)"
    )


def can_be_shown(item: str, pool: str | None = None) -> str:
    entry = f"item_id = {item} AND draw IS NOT NULL" + (f" AND pool_id = {pool}" if pool else "")
    return f"EXISTS (SELECT 1 FROM annotation_entry WHERE {entry} LIMIT 1 OFFSET 0)"
