"""What labels and verdicts share: in each, somebody says something of a known item."""

from collections import namedtuple
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from eirel.files.cells import RowAboutItem
from judges.files.metrics import Declarations
from judges.ledger import StoredItem

UNNAMED = "(unnamed)"


class Storing(NamedTuple):
    """What the rows of one lot are stored with."""

    items: dict[str, StoredItem]
    declarations: Declarations
    at: datetime
    origin_pk: int | None = None


@dataclass(frozen=True)
class OpinionKind:
    """Labels, or verdicts."""

    noun: str
    # The field that says whose it is.
    who: str
    shape: type[RowAboutItem]
    # With the item, the metric and `who`, these fields say what a later row would supersede.
    scope: tuple[str, ...]
    # Runs only on rows with one of `checked`. It is told whether the item is a pair, and raises Invalid.
    check: Callable[[Any, bool], None]
    checked: frozenset[str]
    # Runs inside the import's transaction, and returns how many rows were news.
    store: Callable[[Sequence[Any], Storing], int]
    # Gives the name under which somebody is stored, or raises Invalid.
    name_of: Callable[[str], str] = str

    @cached_property
    def row(self) -> Any:
        """A checked row. It has its item's place, a digest of its ignored cells, and `shape`'s fields."""
        return namedtuple("Checked", ["line", "place", "ignored", *self.shape.model_fields])
