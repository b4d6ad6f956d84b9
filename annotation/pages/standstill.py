"""Why the queue has nothing for a person, so that the page can say what would help."""

from collections.abc import Collection
from datetime import UTC, datetime
from enum import StrEnum

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Lease, Skip, Source
from annotation.queue.leases import choose
from annotation.queue.offers import Offers
from annotation.queue.progress import PoolProgress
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
    ONLY_ABSTENTIONS = "only_abstentions"
    NO_HARD_CASES = "no_hard_cases"
    ALL_DONE = "all_done"


def leases_of(user: User) -> QuerySet[Lease]:
    return Lease.objects.filter(holder=user, expires_at__gt=timezone.now())


def explain(user: User, strategy: str, segment: str, skip: Collection[str], pools: list[PoolProgress]) -> Standstill:
    """Asks the strategy itself what it would offer if each obstacle were gone. It leaves nothing behind."""
    if not pools:
        return Standstill.NO_ITEMS

    @transaction.atomic
    def first_offer(annotator: str, withheld: Collection[int] = (), *, unskipped: bool = False) -> int | None:
        offers = Offers(1, annotator, sql_time(AFTER_EVERY_LEASE), withheld, is_trimmed=True)
        if unskipped:
            Skip.objects.filter(annotator=annotator, stands=True).update(stands=False)
        choose(offers, strategy, segment or None)
        transaction.set_rollback(True)
        return next(iter(offers.reasons), None)

    if held := first_offer(user.username, {item.pk for item in ledger.find_items(skip).values()}):
        is_own = leases_of(user).filter(item=held).exists()
        return Standstill.HELD_BY_YOU if is_own else Standstill.HELD_BY_OTHERS
    if first_offer(user.username, unskipped=True):
        return Standstill.SKIPPED
    if strategy == Source.HARD:
        return Standstill.NO_HARD_CASES
    if any(pool.is_open for pool in pools):
        # No label bears an empty name, so this is somebody who has labelled nothing yet.
        return Standstill.NEEDS_ANOTHER_PERSON if first_offer("") else Standstill.NEEDS_MORE_ITEMS
    unjudged = {pool.segment for pool in pools if pool.target} - {pool.segment for pool in pools if pool.has_verdicts}
    return Standstill.ONLY_ABSTENTIONS if unjudged else Standstill.ALL_DONE
