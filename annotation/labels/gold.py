"""The gold set: one definition for the queue and for validation."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import orjson

from annotation.models import Gold, Label, Pool, Source
from judges.definitions.declarations import scale_of
from judges.definitions.scales import OUTCOME, Scale


class GoldItem(NamedTuple):
    pk: int
    req_id: str
    # The gold class, empty in a tie. On a graded scale, the mean.
    majority: str
    votes: Mapping[str, str]
    # The mean, on a graded scale.
    value: float | None = None
    case: str = ""


@dataclass
class GoldSet:
    scale: Scale
    # The sampled items, split ones included.
    items: list[GoldItem]

    @classmethod
    def of(cls, pool: Pool, *, sampled: bool = True) -> "GoldSet":
        """With `sampled` off it holds the other labelled items: hard cases, and those that people volunteered."""
        scale, rows = scale_of(pool.metric), Gold.objects.filter(pool=pool, is_sampled=sampled, voters__gt=0)
        items = [
            GoldItem(pk, req_id, majority, orjson.loads(votes), float(majority) if scale.is_graded else None, case)
            for pk, req_id, majority, votes, case in rows.values_list(
                "item", "item__req_id", "majority", "votes", "item__case"
            )
        ]
        return cls(scale, sorted(items, key=lambda item: item.req_id))

    @cached_property
    def by_item(self) -> dict[int, GoldItem]:
        return {item.pk: item for item in self.items}

    @cached_property
    def values(self) -> dict[int, float]:
        """On a graded scale, the mean of each item's numbers."""
        return {item.pk: item.value for item in self.items if item.value is not None}

    @property
    def overlap_values(self) -> list[list[float]]:
        """On a graded scale, the numbers that people gave, for each item that two or more have labelled."""
        return [list(map(float, item.votes.values())) for item in self.items if len(item.votes) > 1]

    @cached_property
    def classes(self) -> list[str]:
        """If nobody gives partial credit, a judge's `partial` can only be read as `wrong`."""
        if self.scale.metric == OUTCOME:
            given = {label for item in self.items for label in item.votes.values()}
            if "partial" not in map(self.scale.class_of, given):
                return ["correct", "wrong"]
        return self.scale.classes

    @cached_property
    def class_index(self) -> dict[str, int]:
        """For each label, the position of its class."""
        return class_index(self.scale, self.classes)

    @cached_property
    def admitted(self) -> dict[int, int]:
        """Each admitted item's gold class. On a graded scale, that is the point nearest to its mean."""
        settled = [item for item in self.items if item.majority]
        return dict(zip((item.pk for item in settled), self.indexes(item.majority for item in settled), strict=True))

    @property
    def overlap(self) -> list[list[int]]:
        """The classes that people gave, for each item that two or more have labelled."""
        return [self.indexes(item.votes.values()) for item in self.items if len(item.votes) > 1]

    @property
    def revision(self) -> str:
        admitted = [(item.req_id, item.votes) for item in self.items if item.majority]
        return hashlib.sha256(orjson.dumps(admitted, option=orjson.OPT_SORT_KEYS)).hexdigest()[:7]

    def indexes(self, labels: Iterable[str]) -> list[int]:
        if not self.scale.is_graded:
            return [self.class_index[label] for label in labels]
        points = list(map(float, self.classes))
        return [min(range(len(points)), key=lambda at: abs(points[at] - number)) for number in map(float, labels)]


def class_index(scale: Scale, classes: list[str]) -> dict[str, int]:
    folded = {"partial": "wrong"} if scale.metric == OUTCOME and "partial" not in classes else {}
    names = {label: folded.get(scale.class_of(label), scale.class_of(label)) for label in scale.labels}
    return {label: classes.index(name) for label, name in names.items() if name in classes}


def labels_of_unknown_order(pool: Pool) -> int:
    """Labels on pairs that 0.1.0 may have stored for the other answer. They are kept, and count for nothing."""
    return Label.objects.filter(source=Source.ORDER_UNKNOWN, metric=pool.metric, item__segment=pool.segment).count()
