"""Gathers the evidence that traffic does not bring: replays of the gold set, and swap sets."""

import random

from django.db.models import F

from evals.monitoring.budget import Spending, run_within_budget
from evals.monitoring.rejudging import Rejudger, rejudgers
from evals.validation.evidence import Evidence
from evals.validation.registry import note_background_work, versions_of
from judges.models import Purpose, Subject

# More than the floor's 30, where one pair in ten is the ceiling and chance decides too much.
SWAP_SET_SIZE = 100


def due_for_gathering() -> list[Rejudger]:
    changed = Subject.objects.filter(
        membership__pool__label_revision__gt=0,
        standing__gathered_revision__lt=F("membership__pool__label_revision") + F("membership__revision"),
    )
    return rejudgers(changed.select_related("membership__pool"))


def gather(rejudger: Rejudger) -> None:
    subject = rejudger.subject
    spending = _replay(rejudger)
    if not spending.waits_on_budget:
        swaps = _run_swap_set(rejudger)
        spending = Spending([], spending.is_complete and swaps.is_complete, swaps.waits_on_budget)
    revision = subject.membership.pool.label_revision + subject.membership.revision
    note_background_work(
        subject, waits_on_budget=spending.waits_on_budget, gathered_revision=revision if spending.is_complete else None
    )


def _replay(rejudger: Rejudger) -> Spending:
    evidence = Evidence.of(rejudger.subject)
    # A first version has had its own traffic, and nobody asked it to judge anything else.
    if not evidence.voided_through and versions_of(rejudger.subject).count() == 1:
        return Spending()
    unjudged, usable = evidence.gold.admitted.keys() - evidence.verdicts.keys(), {pick.item for pick in evidence.usable}
    # Spent items cannot validate it, but their disagreements are free to look at.
    wanted = _shuffled(unjudged & usable) + _shuffled(unjudged - usable)
    return run_within_budget(rejudger.subject, rejudger.jobs(wanted, Purpose.REPLAY))


def _run_swap_set(rejudger: Rejudger) -> Spending:
    if rejudger.version.kind.answer_count != 2:
        return Spending()
    evidence = Evidence.of(rejudger.subject)
    unswapped = _shuffled({row.item_pk for row in evidence.judged} - evidence.both_orders.keys())
    wanted = unswapped[: max(0, SWAP_SET_SIZE - evidence.counts.swap_pairs)]
    return run_within_budget(rejudger.subject, rejudger.jobs(wanted, Purpose.SWAP, swapped=True))


def _shuffled(item_pks: set[int]) -> list[int]:
    """So that work which the budget cuts short is still a fair sample."""
    return random.sample(sorted(item_pks), len(item_pks))
