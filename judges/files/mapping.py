"""How a file is read: which column is which field, and whose labels or verdicts a column holds."""

import re
import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from eirel.files.lots import column_name, split_path
from eirel.values.inputs import MAX_NAME_LENGTH, storable
from eirel.values.problems import Invalid
from judges.files import names
from judges.files.items import ANSWER_COLUMNS, ItemRow
from judges.files.metrics import MetricRow
from judges.files.opinions import OpinionKind, Storing

IGNORE = "ignore"
WIDE = re.compile(r"(label|verdict|confidence)(?:\.([^:]+))?:(.+)", re.IGNORECASE)
ANSWER_FIELDS = ("answers", *ANSWER_COLUMNS)
TEXT_FIELDS = ("question", "messages", "content_digest", *ANSWER_FIELDS)
ABOUT_ANY_ITEM = ("item_id", "segment", "at")


class Map(NamedTuple):
    """One `--map FIELD=COLUMN`. With no column, it says that the file lacks the field."""

    field: str
    column: str

    @classmethod
    def read(cls, written: str) -> "Map":
        name, equals, column = (part.strip() for part in written.partition("="))
        if not equals or not name or len(name) > MAX_NAME_LENGTH or storable(name) != name:
            raise Invalid(f"--map takes FIELD=COLUMN, such as answer=reply, and not {written[:60]!r}.")
        return cls(name if WIDE.fullmatch(name) else column_name(name), column)

    def __str__(self) -> str:
        return f"--map {shlex.quote(f'{self.field}={self.column}')}"


@dataclass(frozen=True)
class Takes:
    """What a command stores."""

    items: bool = False
    kinds: tuple[OpinionKind, ...] = ()
    # Further columns, which the caller reads itself.
    extras: Collection[str] = ()
    # Stores the skips that an export lists on its items, each with its item's id. Returns how many were news.
    store_skips: Callable[[Sequence[tuple[str, dict[str, Any]]], Storing], int] | None = None

    @property
    def everything(self) -> bool:
        return self.items and bool(self.kinds)

    def kind(self, noun: str) -> OpinionKind | None:
        return next((kind for kind in self.kinds if kind.noun == noun), None)

    @cached_property
    def fields(self) -> list[str]:
        own = [name for kind in self.kinds for name in (kind.noun, *kind.shape.model_fields, *MetricRow.model_fields)]
        return list(dict.fromkeys([*(ItemRow.model_fields if self.items else ABOUT_ANY_ITEM), *own, *self.extras]))


@dataclass
class Rater:
    """A column of labels or verdicts. Without a `name`, another column says whose each one is."""

    kind: OpinionKind
    column: str
    name: str = ""
    metric: str = ""
    confidence: str = ""
    # For a tool's scores, where a gap is a failure.
    scale: str = ""

    def __str__(self) -> str:
        if not self.name:
            return self.kind.noun
        return f"{self.kind.noun}{f'.{self.metric}' if self.metric else ''}:{self.name}"


@dataclass
class Reading:
    headings: dict[str, str]
    # Each field's column, or dotted path.
    fields: dict[str, str] = field(default_factory=dict)
    raters: list[Rater] = field(default_factory=list)
    # The columns that are not read, and that nobody has said to ignore.
    ignored: list[str] = field(default_factory=list)

    @property
    def has_text(self) -> bool:
        return any(name in self.fields for name in TEXT_FIELDS)

    @property
    def is_long(self) -> bool:
        """Several rows may be about one call."""
        if not self.raters:
            return not names.WHOSE.isdisjoint(self.ignored)
        return any(name in self.fields for name in ("annotator", "judge", "metric"))

    @property
    def sources(self) -> list[tuple[str, str]]:
        """Each column or path that is read, and what as."""
        of_raters = [(rater.column, str(rater)) for rater in self.raters]
        confidences = [(rater.confidence, f"confidence:{rater.name}") for rater in self.raters if rater.confidence]
        return [*((column, name) for name, column in self.fields.items()), *of_raters, *confidences]

    @property
    def columns(self) -> list[tuple[str, str]]:
        """In the file's order and spelling. An ignored column is read as nothing."""
        found = []
        for name, heading in self.headings.items():
            uses = [(path, use) for path, use in self.sources if split_path(path, self.headings)[0] == name]
            found += [(heading if column_name(path) == name else path, use) for path, use in uses] or [(heading, "")]
        return found
