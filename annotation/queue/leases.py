"""Leases items to people."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, NotRequired

from django.conf import settings
from django.utils import timezone

from annotation.labels.labelling import MAX_OUTCOMES, metrics_of
from annotation.models import Lease, Source
from annotation.queue.hard_cases import offer_hard
from annotation.queue.offers import Offers
from annotation.queue.starved import offer_starved
from eirel.accounts.audit import audit
from eirel.db.sql import atomically, insert, sql_time, take_turns, walk_indexes
from eirel.models import User
from eirel.values.documents import Document, Timestamp
from eirel.values.formats import json_text, rfc3339
from eirel.values.problems import Problem
from judges import ledger
from judges.definitions.declarations import scale_of
from judges.definitions.scales import Scale
from judges.models import Item

STRATEGIES = {Source.RANDOM.value: offer_starved, Source.HARD.value: offer_hard}
NOT_CONTEXT = {"question", "answers", "applicable_metrics"}


class MetricLabels(Document):
    metric: str
    labels: list[str]
    meanings: NotRequired[dict[str, str]]
    """What the labels mean, in the words that judges read."""
    range: NotRequired[list[float]]
    """On a graded scale, the least and greatest number. Any between them is a valid label."""


class ClaimedItem(Document):
    req_id: str
    req_ts: Timestamp
    segment: str
    instruction: str
    """The question."""
    output: str
    """The answer. For a pair, the two answers as a JSON array."""
    priority_reason: str
    metrics: list[MetricLabels]
    """What to label, and the labels to choose from."""
    context: dict[str, Any]
    """The reference, messages, contexts and whatever else the judge saw."""


class ClaimDocument(Document):
    items: list[ClaimedItem]
    lease_expires: Timestamp | Literal[""]
    """Empty when there are no items."""


@dataclass(frozen=True)
class Claim:
    items: list[ClaimedItem]
    expires_at: datetime

    def document(self) -> ClaimDocument:
        return {"items": self.items, "lease_expires": rfc3339(self.expires_at) if self.items else ""}


def require_queue() -> None:
    for name, is_on in (
        ("EIREL_ANNOTATION_QUEUE", settings.ANNOTATION_QUEUE),
        ("EIREL_CAPTURE_CONTENT", settings.CAPTURE_CONTENT),
    ):
        if not is_on:
            detail = f"The annotation queue is not available while {name} is off."
            raise Problem(404, "feature_absent", detail, enable_hint=f"Set {name}=on and restart.")


def claim(
    user: User, count: int, strategy: str, segment: str = "", withheld: Collection[str] = (), *, trim: bool = False
) -> Claim:
    """`withheld` names items to leave out of this claim. With `trim` it stops at the labels that are wanted."""
    require_queue()
    left_out = {item.pk for item in ledger.find_items(withheld).values()}
    return atomically(lambda: _claim(user, min(count, MAX_OUTCOMES), strategy, segment or None, left_out, trim))


def choose(offers: Offers, strategy: str, segment: str | None) -> None:
    """Inside a transaction. It records picks, and leases nothing."""
    # Taking turns keeps rivals from choosing the same rows. It is the lease's key that forbids two holders.
    take_turns("claim")
    walk_indexes()
    STRATEGIES[strategy](offers, segment)


def _claim(user: User, count: int, strategy: str, segment: str | None, withheld: set[int], trim: bool) -> Claim:
    now = timezone.now()
    expires_at = now + timedelta(seconds=settings.LEASE_SECONDS)
    offers = Offers(count, user.username, sql_time(now), withheld, trim)
    choose(offers, strategy, segment)
    granted = insert(
        "annotation_lease",
        "item_id, holder_id, expires_at, picked_at_random",
        [(item, user.pk, sql_time(expires_at), strategy == Source.RANDOM) for item in offers.reasons],
        "ON CONFLICT (item_id) DO UPDATE SET holder_id = excluded.holder_id, expires_at = excluded.expires_at, "
        "picked_at_random = annotation_lease.picked_at_random OR excluded.picked_at_random "
        f"WHERE annotation_lease.expires_at <= '{offers.now}' RETURNING item_id",
    )
    leased = {item for (item,) in granted}
    items = describe({item: reason for item, reason in offers.reasons.items() if item in leased})
    audit(user.username, "claim", strategy=strategy, segment=segment, req_ids=[item["req_id"] for item in items])
    return Claim(items, expires_at)


def release(user: User, req_ids: Collection[str]) -> int:
    """Ends the caller's own leases, and returns how many there were."""
    item_pks = [item.pk for item in ledger.find_items(req_ids).values()]
    now = timezone.now()
    return Lease.objects.filter(item__in=item_pks, holder=user, expires_at__gt=now).update(expires_at=now)


def describe(reasons: dict[int, str]) -> list[ClaimedItem]:
    """Blind: it holds nothing that a judge or another person said, and no candidate, case or metadata."""
    if not reasons:
        return []
    items, metrics = Item.objects.in_bulk(reasons), metrics_of(list(reasons))
    scales = {name: scale_of(name) for name in set().union(*metrics.values())}
    described: list[ClaimedItem] = []
    for pk, reason in reasons.items():
        item, content = items[pk], items[pk].fields
        described.append(
            {
                "req_id": item.req_id,
                "req_ts": rfc3339(item.created_at),
                "segment": item.segment,
                "instruction": content["question"],
                "output": json_text(content["answers"]) if item.is_pair else content["answers"][0],
                "priority_reason": reason,
                "metrics": [_labels_of(scales[name]) for name in metrics[pk]],
                "context": {name: value for name, value in content.items() if name not in NOT_CONTEXT},
            }
        )
    return described


def _labels_of(scale: Scale) -> MetricLabels:
    labels: MetricLabels = {"metric": scale.metric, "labels": list(scale.labels)}
    if scale.meanings:
        labels["meanings"] = dict(scale.meanings)
    if scale.bounds:
        labels["range"] = list(scale.bounds)
    return labels
