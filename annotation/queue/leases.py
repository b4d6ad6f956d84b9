"""Leases items to people."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import timezone

from annotation.labels.gold import refresh_gold
from annotation.labels.labelling import MAX_OUTCOMES, metrics_of
from annotation.labels.pools import DRAW_BITS
from annotation.models import Gold, Lease, Source
from annotation.queue.strategies import Picks, pick_hard, pick_starved
from eirel.accounts.audit import audit
from eirel.db.sql import atomically, insert, query, slots, sql_time, take_turns, walk_indexes
from eirel.models import User
from eirel.values.formats import json_text, rfc3339
from eirel.values.problems import Problem
from judges import ledger
from judges.definitions.declarations import scale_of
from judges.models import Item

STRATEGIES = {Source.RANDOM.value: pick_starved, Source.HARD.value: pick_hard}
NOT_CONTEXT = {"question", "answers", "applicable_metrics"}


@dataclass(frozen=True)
class Claim:
    items: list[dict[str, Any]]
    expires_at: datetime

    def document(self) -> dict[str, Any]:
        return {"items": self.items, "lease_expires": rfc3339(self.expires_at) if self.items else ""}


def require_queue() -> None:
    for name, is_on in (
        ("EIREL_ANNOTATION_QUEUE", settings.ANNOTATION_QUEUE),
        ("EIREL_CAPTURE_CONTENT", settings.CAPTURE_CONTENT),
    ):
        if not is_on:
            detail = f"The annotation queue is not available while {name} is off."
            raise Problem(404, "feature_absent", detail, enable_hint=f"Set {name}=on and restart.")


def claim(user: User, count: int, strategy: str, segment: str = "", skip: Collection[str] = ()) -> Claim:
    """`skip` names items that this person has passed over."""
    require_queue()
    skipped = {item.pk for item in ledger.find_items(skip).values()}
    return atomically(lambda: _claim(user, min(count, MAX_OUTCOMES), strategy, segment or None, skipped))


def _claim(user: User, count: int, strategy: str, segment: str | None, skipped: set[int]) -> Claim:
    # Taking turns keeps rivals from choosing the same rows. It is the lease's key that forbids two holders.
    take_turns("claim")
    walk_indexes()
    now = timezone.now()
    expires_at = now + timedelta(seconds=settings.LEASE_SECONDS)
    picks = Picks(count, user.username, sql_time(now), skipped)
    STRATEGIES[strategy](picks, segment)
    is_random = strategy == Source.RANDOM
    # A lease that has already ended records the pick of an item that is reached but not offered.
    ends = dict.fromkeys(picks.reached, picks.now) | dict.fromkeys(picks.reasons, sql_time(expires_at))
    granted = insert(
        "annotation_lease",
        "item_id, holder_id, expires_at, picked_at_random",
        [(item, user.pk, end, is_random) for item, end in ends.items()],
        "ON CONFLICT (item_id) DO UPDATE SET holder_id = excluded.holder_id, expires_at = excluded.expires_at, "
        "picked_at_random = annotation_lease.picked_at_random OR excluded.picked_at_random "
        f"WHERE annotation_lease.expires_at <= '{picks.now}' RETURNING item_id",
    )
    leased = {item for (item,) in granted}
    if is_random and leased:
        _note_random_pick(sorted(leased))
    items = describe({item: reason for item, reason in picks.reasons.items() if item in leased})
    audit(user.username, "claim", strategy=strategy, segment=segment, req_ids=[item["req_id"] for item in items])
    return Claim(items, expires_at)


def _note_random_pick(item_pks: list[int]) -> None:
    if unsampled := set(Gold.objects.filter(item__in=item_pks, is_sampled=False).values_list("item", flat=True)):
        list(Item.objects.filter(pk__in=unsampled).select_for_update(no_key=True).order_by("pk").values("pk"))
        refresh_gold(unsampled)
    # A key after a wide gap is found more often. New keys keep that from favouring the same items again.
    fresh_key = f"ABS(RANDOM() %% {2**DRAW_BITS})"
    if connection.vendor == "postgresql":
        fresh_key = f"FLOOR(RANDOM() * {2**DRAW_BITS})"
    query(f"UPDATE annotation_entry SET draw = {fresh_key} WHERE item_id IN {slots(item_pks)}", item_pks)


def release(user: User, req_ids: Collection[str]) -> int:
    """Ends the caller's own leases, and returns how many there were."""
    item_pks = [item.pk for item in ledger.find_items(req_ids).values()]
    now = timezone.now()
    return Lease.objects.filter(item__in=item_pks, holder=user, expires_at__gt=now).update(expires_at=now)


def describe(reasons: dict[int, str]) -> list[dict[str, Any]]:
    """Blind: it holds nothing that a judge or another person said."""
    if not reasons:
        return []
    items, metrics = Item.objects.in_bulk(reasons), metrics_of(list(reasons))
    scales = {name: scale_of(name) for name in set().union(*metrics.values())}
    described = []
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
                "metrics": [{"metric": name, "labels": list(scales[name].labels)} for name in metrics[pk]],
                "context": {name: value for name, value in content.items() if name not in NOT_CONTEXT},
            }
        )
    return described
