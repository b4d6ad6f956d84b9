"""Why the queue has nothing for a person, so that the page can say what would help."""

from collections.abc import Collection
from enum import StrEnum

from django.utils import timezone

from annotation.models import Lease, Source
from annotation.progress import PoolProgress
from annotation.queue import STRATEGIES
from annotation.strategies import Picks
from eirel.db import sql_time
from eirel.models import User
from judges import ledger


class Standstill(StrEnum):
    NO_ITEMS = "no_items"
    SKIPPED = "skipped"
    HELD_BY_OTHERS = "held_by_others"
    HELD_BY_YOU = "held_by_you"
    NEEDS_ANOTHER_PERSON = "needs_another_person"
    NEEDS_MORE_ITEMS = "needs_more_items"
    NO_HARD_CASES = "no_hard_cases"
    ALL_DONE = "all_done"


def explain(user: User, strategy: str, segment: str, skip: Collection[str], pools: list[PoolProgress]) -> Standstill:
    """Asks the strategy itself what it would offer if each obstacle were gone. It leases nothing."""
    if not pools:
        return Standstill.NO_ITEMS
    now = timezone.now()
    after_every_lease = sql_time(now.replace(year=9000, day=1))

    def first_offer(annotator: str, at: str, skipped: Collection[int] = ()) -> int | None:
        picks = Picks(1, annotator, at, skipped)
        STRATEGIES[strategy](picks, segment or None)
        return next(iter(picks.reasons), None)

    skipped = {item.pk for item in ledger.find_items(skip).values()}
    if held := first_offer(user.username, after_every_lease, skipped):
        is_own = Lease.objects.filter(item=held, holder=user, expires_at__gt=now).exists()
        return Standstill.HELD_BY_YOU if is_own else Standstill.HELD_BY_OTHERS
    if skipped and first_offer(user.username, after_every_lease):
        return Standstill.SKIPPED
    if strategy == Source.HARD:
        return Standstill.NO_HARD_CASES
    if not any(pool.is_starved for pool in pools):
        return Standstill.ALL_DONE
    # No label bears an empty name, so this is somebody who has labelled nothing yet.
    return Standstill.NEEDS_ANOTHER_PERSON if first_offer("", after_every_lease) else Standstill.NEEDS_MORE_ITEMS
