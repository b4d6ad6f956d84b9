"""Why the queue has nothing for a person, so that the page can say what would help."""

from collections.abc import Collection
from datetime import UTC, datetime
from enum import StrEnum

from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Lease, Source
from annotation.queue.leases import STRATEGIES
from annotation.queue.progress import PoolProgress
from annotation.queue.strategies import Picks
from eirel.db.sql import sql_time
from eirel.models import User
from judges import ledger

AFTER_EVERY_LEASE = datetime(9000, 1, 1, tzinfo=UTC)


class Standstill(StrEnum):
    NO_ITEMS = "no_items"
    SKIPPED = "skipped"
    HELD_BY_OTHERS = "held_by_others"
    HELD_BY_YOU = "held_by_you"
    NEEDS_ANOTHER_PERSON = "needs_another_person"
    NEEDS_MORE_ITEMS = "needs_more_items"
    NO_HARD_CASES = "no_hard_cases"
    ALL_DONE = "all_done"


def leases_of(user: User) -> QuerySet[Lease]:
    return Lease.objects.filter(holder=user, expires_at__gt=timezone.now())


def explain(user: User, strategy: str, segment: str, skip: Collection[str], pools: list[PoolProgress]) -> Standstill:
    """Asks the strategy itself what it would offer if each obstacle were gone. It leases nothing."""
    if not pools:
        return Standstill.NO_ITEMS

    def first_offer(annotator: str, skipped: Collection[int] = ()) -> int | None:
        picks = Picks(1, annotator, sql_time(AFTER_EVERY_LEASE), skipped)
        STRATEGIES[strategy](picks, segment or None)
        return next(iter(picks.reasons), None)

    skipped = {item.pk for item in ledger.find_items(skip).values()}
    if held := first_offer(user.username, skipped):
        is_own = leases_of(user).filter(item=held).exists()
        return Standstill.HELD_BY_YOU if is_own else Standstill.HELD_BY_OTHERS
    if skipped and first_offer(user.username):
        return Standstill.SKIPPED
    if strategy == Source.HARD:
        return Standstill.NO_HARD_CASES
    if not any(pool.is_starved for pool in pools):
        return Standstill.ALL_DONE
    # No label bears an empty name, so this is somebody who has labelled nothing yet.
    return Standstill.NEEDS_ANOTHER_PERSON if first_offer("") else Standstill.NEEDS_MORE_ITEMS
