"""The gold set: one definition for the queue and for validation."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import orjson

from annotation.labels.pools import Revisions, ensure_pools, new_draw, pool_id
from annotation.models import Gold, Label, Lease, Pool, Source
from eirel.db.bulk import counting
from eirel.db.sql import insert
from eirel.values.formats import json_text
from judges.definitions.declarations import all_scales, scale_of
from judges.definitions.scales import OUTCOME, WITHDRAWN, Scale


def strict_majority(classes: Collection[str]) -> str:
    """Empty if there is none. A lone label is a majority."""
    return next((name for name, count in Counter(classes).items() if 2 * count > len(classes)), "")


def refresh_gold(item_pks: Collection[int]) -> None:
    """Derives these items' gold rows from their labels. The caller holds the items' locks."""
    votes: dict[tuple[int, str, str], dict[str, str]] = defaultdict(dict)
    sampled = set()
    labels = Label.objects.filter(item__in=item_pks).order_by("at", "id")
    for item, metric, segment, annotator, label, source in labels.values_list(
        "item", "metric", "item__segment", "annotator", "label", "source"
    ):
        votes[item, metric, segment][annotator] = label
        if source != Source.HARD:
            sampled.add((item, metric))
    reached = set(Lease.objects.filter(item__in=item_pks, picked_at_random=True).values_list("item", flat=True))
    scales, rows = all_scales(), []
    for (item, metric, segment), given in votes.items():
        current = {annotator: label for annotator, label in sorted(given.items()) if label != WITHDRAWN}
        majority = strict_majority([scales[metric].class_of(label) for label in current.values()])
        is_sampled = item in reached or (item, metric) in sampled
        rows.append(
            (item, pool_id(metric, segment), majority, len(current), is_sampled, new_draw(), json_text(current))
        )
    ensure_pools((metric, segment) for _, metric, segment in votes)
    changed = insert(
        "annotation_gold",
        "item_id, pool_id, majority, voters, is_sampled, draw, votes",
        rows,
        "ON CONFLICT (item_id, pool_id) DO UPDATE SET majority = excluded.majority, voters = excluded.voters, "
        "is_sampled = excluded.is_sampled, votes = excluded.votes "
        "WHERE annotation_gold.votes <> excluded.votes OR annotation_gold.is_sampled <> excluded.is_sampled "
        "RETURNING pool_id",
    )
    with counting(Revisions) as revisions:
        revisions.relabelled_pools.update(pool for (pool,) in changed)


class GoldItem(NamedTuple):
    pk: int
    req_id: str
    majority: str
    votes: Mapping[str, str]


@dataclass
class GoldSet:
    scale: Scale
    # The sampled items, split ones included.
    items: list[GoldItem]

    @classmethod
    def of(cls, pool: Pool) -> "GoldSet":
        rows = Gold.objects.filter(pool=pool, is_sampled=True, voters__gt=0)
        items = [
            GoldItem(pk, req_id, majority, orjson.loads(votes))
            for pk, req_id, majority, votes in rows.values_list("item", "item__req_id", "majority", "votes")
        ]
        return cls(scale_of(pool.metric), sorted(items, key=lambda item: item.req_id))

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
        """Each admitted item's gold class."""
        return {item.pk: self.class_index[item.majority] for item in self.items if item.majority}

    @property
    def overlap(self) -> list[list[int]]:
        """The classes that people gave, for each item that two or more have labelled."""
        return [self.indexes(item.votes.values()) for item in self.items if len(item.votes) > 1]

    @property
    def revision(self) -> str:
        admitted = [(item.req_id, item.votes) for item in self.items if item.majority]
        return hashlib.sha256(orjson.dumps(admitted, option=orjson.OPT_SORT_KEYS)).hexdigest()[:7]

    def indexes(self, labels: Iterable[str]) -> list[int]:
        return [self.class_index[label] for label in labels]


def class_index(scale: Scale, classes: list[str]) -> dict[str, int]:
    folded = {"partial": "wrong"} if scale.metric == OUTCOME and "partial" not in classes else {}
    names = {label: folded.get(scale.class_of(label), scale.class_of(label)) for label in scale.labels}
    return {label: classes.index(name) for label, name in names.items() if name in classes}
