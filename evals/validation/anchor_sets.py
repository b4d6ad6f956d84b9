"""Picks the gold items that a promoted judge will be asked about again each day."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from django.conf import settings

from annotation.labels.gold import class_index
from evals.models import AnchorSet
from evals.stats.drift import pick_anchors
from evals.validation.evidence import Evidence
from evals.validation.verdicts import recent_labels
from judges.definitions.declarations import scale_of

# A new set starts its history afresh, so it must be clearly better than the old one in some class.
MIN_GROWTH = 1.5
MIN_MORE_ANCHORS = 5


class Coding:
    """Turns labels into the values that an anchor set stores, on the scale as it was when the set was picked."""

    def __init__(self, anchors: AnchorSet) -> None:
        self.classes, self.low = anchors.classes, anchors.low
        self.index = class_index(scale_of(anchors.subject.metric), anchors.classes)

    def value(self, label: str) -> float | None:
        if self.low is None or not label:
            return self.index.get(label)
        return max(0.0, float(label) - self.low)

    def position(self, value: float) -> int:
        """Its class, or the nearest point of the scale. The marks for a missing answer stay as they are."""
        if self.low is None or value < 0:
            return int(value)
        gaps = [abs(float(point) - self.low - value) for point in self.classes]
        return gaps.index(min(gaps))

    def tally(self, labels: Iterable[str]) -> list[int]:
        counts = Counter(self.position(value) for value in map(self.value, labels) if value is not None)
        return [counts[position] for position in range(len(self.classes))]


def draw_anchors(evidence: Evidence, at: datetime) -> AnchorSet:
    """Not stored yet."""
    rows, ratings, bounds = evidence.judged, evidence.ratings, evidence.gold.scale.bounds
    # A digest orders them at random, and the same way each time.
    shuffled = sorted(range(len(rows)), key=lambda row: hashlib.sha256(b"%d" % rows[row].item_pk).digest())
    places, weights = pick_anchors([rows[row].gold for row in shuffled], settings.ANCHOR_SIZE)
    picked, low = [shuffled[place] for place in places], bounds[0] if bounds else None
    anchors = AnchorSet(
        subject=evidence.subject,
        at=at,
        classes=evidence.gold.classes,
        low=low,
        items=[rows[row].item_pk for row in picked],
        gold=(ratings.gold[picked] - (low or 0)).tolist(),
        baseline=(ratings.judged[picked] - (low or 0)).tolist(),
        weights=weights,
    )
    anchors.traffic = Coding(anchors).tally(recent_labels(evidence.subject, evidence.voided_through))
    return anchors


def store_if_better(anchors: AnchorSet, *, is_new_promotion: bool) -> None:
    """A judge is often promoted on 50 labels, which hold too few of a rare class to watch it by."""
    old = None if is_new_promotion else anchors.subject.anchor_sets.order_by("id").last()
    if old is None or (old.classes, old.low) != (anchors.classes, anchors.low):
        anchors.save()
        return
    had, has = _by_class(old), _by_class(anchors)
    if any(has[each] >= max(MIN_GROWTH * had[each], had[each] + MIN_MORE_ANCHORS) for each in has):
        # The traffic is still compared with that at the promotion.
        anchors.at, anchors.traffic = old.at, old.traffic
        anchors.save()


def _by_class(anchors: AnchorSet) -> Counter[int]:
    gold: Sequence[float] = anchors.gold
    return Counter(map(Coding(anchors).position, gold))
