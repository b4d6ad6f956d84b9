"""Makes the loop's own calls, and keeps a day's worth of them within the budget."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from django.conf import settings
from django.db.models import Sum
from django.utils import timezone

from eirel.db.sql import atomically
from eirel.runtime.wakeups import shutting_down
from judges import ledger
from judges.definitions.versions import is_embedded
from judges.grading.background import grade_all, records_of
from judges.grading.jobs import Grading, Job
from judges.models import DailySpend, Purpose, Subject

BACKGROUND = [Purpose.SWAP, Purpose.REPLAY, Purpose.ANCHOR]
MAX_UNPRICED_CALLS = 2000
MAX_WAVE = 64


@dataclass
class Spending:
    gradings: list[Grading] = field(default_factory=list)
    is_complete: bool = True
    waits_on_budget: bool = False


def spent_today() -> tuple[float, int]:
    """Dollars, and calls of unknown price, since midnight UTC."""
    today = DailySpend.objects.filter(day=timezone.now().date(), purpose__in=BACKGROUND)
    totals = today.aggregate(usd=Sum("usd", default=0), unpriced=Sum("unpriced_calls", default=0))
    return totals["usd"], totals["unpriced"]


def run_within_budget(subject: Subject, jobs: Iterator[Job]) -> Spending:
    """A call's cost is known only afterwards, so calls go in waves that shrink as the budget does."""
    spending, wave_size = Spending(), 1
    recent = list(subject.verdicts.order_by("-id").values_list("cost_usd", flat=True)[:100])
    dearest = max((cost for cost in recent if cost is not None), default=None)
    for first in jobs:
        affordable = _affordable(first, dearest)
        if not affordable or shutting_down.is_set():
            return Spending(spending.gradings, is_complete=False, waits_on_budget=not affordable)
        wave = grade_all([first, *islice(jobs, min(wave_size, affordable) - 1)], shutting_down)
        atomically(partial(ledger.store, records_of(wave)))
        spending.gradings += wave
        verdicts = [verdict for grading in wave for verdict in grading.verdicts]
        costs = [dearest, *(verdict.cost_usd for verdict in verdicts)]
        dearest = max((cost for cost in costs if cost is not None), default=None)
        spending.is_complete &= not any(verdict.is_outage for verdict in verdicts)
        if wave_size > 1 and all(verdict.is_outage for verdict in verdicts):
            break
        wave_size = min(MAX_WAVE, wave_size * 4)
    return spending


def _affordable(job: Job, dearest_verdict: float | None) -> int:
    """How many such jobs may go at once."""
    if is_embedded(job.models[0]):
        return MAX_WAVE
    usd, unpriced_calls = spent_today()
    left = settings.BACKGROUND_BUDGET_USD - usd
    if left <= 0:
        return 0
    # A wave takes half of what is left, which leaves room for retries and for dearer items.
    if dearest_verdict is None:
        jobs = (MAX_UNPRICED_CALLS - unpriced_calls) // len(job.models)
    else:
        jobs = int(min(2 * MAX_WAVE, left / max(dearest_verdict * len(job.subjects), 1e-12)))
    return max(1, jobs // 2) if jobs > 0 else 0
