"""Makes the loop's own calls, and keeps a day's worth of them within the budget."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from django.conf import settings
from django.db.models import Sum
from django.utils import timezone

from eirel.db.sql import atomically
from eirel.runtime.event_loop import run_on_loop
from eirel.runtime.wakeups import shutting_down
from judges import ledger
from judges.grading.background import grade_all, records_of
from judges.grading.jobs import Grading, Job
from judges.models import DailySpend, Purpose, Subject
from judges.provider.asking import current_provider
from judges.provider.dialect import MAX_TOKENS_GROWTH
from judges.provider.prices import MILLION, Price

BACKGROUND = [Purpose.SWAP, Purpose.REPLAY, Purpose.ANCHOR]
MAX_UNPRICED_CALLS = 2000
MAX_WAVE = 64
# A vote's spoiled replies are paid for too, and a vote that lacks a metric is asked for twice.
MAX_REPLIES_PER_VOTE = 10
BYTES_PER_TOKEN = 4
# A provider's bill can pass its own price list, so no call is counted on to cost less than this share of the budget.
MIN_RESERVED_SHARE = 0.1


@dataclass
class Spending:
    gradings: list[Grading] = field(default_factory=list)
    is_complete: bool = True
    waits_on_budget: bool = False


@dataclass
class Costs:
    """What is known of one subject's calls."""

    # None while no call has had a cost.
    dearest: float | None
    prices: dict[str, Price | None] = field(default_factory=dict)

    @classmethod
    def of(cls, subject: Subject) -> "Costs":
        recent = subject.verdicts.order_by("-id").values_list("cost_usd", flat=True)[:100]
        return cls(max((cost for cost in recent if cost is not None), default=None))

    def note(self, gradings: list[Grading]) -> None:
        costs = [self.dearest, *(verdict.cost_usd for grading in gradings for verdict in grading.verdicts)]
        self.dearest = max((cost for cost in costs if cost is not None), default=None)

    def likely_and_most(self, job: Job) -> tuple[float, float] | None:
        """None if it has no known cost. Without a price list, nothing bounds it."""
        for model in set(job.models) - self.prices.keys():
            self.prices[model] = run_on_loop(_price_of(model))
        prices = [price for model in job.models if (price := self.prices[model])]
        seen = (self.dearest or 0) * len(job.subjects)
        if len(prices) < len(job.models):
            return None if self.dearest is None and not prices else (seen, math.inf)
        # A token is at least a byte.
        sent = sum(price.input for price in prices) * job.prompt_bytes / MILLION
        replied = sum(price.output for price in prices) * job.version.max_tokens * MAX_TOKENS_GROWTH / MILLION
        most = max(MAX_REPLIES_PER_VOTE * (sent + replied), 2 * seen)
        return max(seen, sent / BYTES_PER_TOKEN), max(most, MIN_RESERVED_SHARE * settings.BACKGROUND_BUDGET_USD)


@dataclass
class Allowance:
    """The day's spending, with what the calls of one wave have reserved."""

    costs: Costs
    usd: float
    unpriced_calls: int

    def admits(self, job: Job, *, is_alone: bool) -> bool:
        if job.version.is_embedded:
            return True
        left = settings.BACKGROUND_BUDGET_USD - self.usd
        if left <= 0:
            return False
        if (cost := self.costs.likely_and_most(job)) is None:
            self.unpriced_calls += len(job.models)
            return self.unpriced_calls <= MAX_UNPRICED_CALLS
        likely, most = cost
        self.usd += most
        # The last of the budget goes on one call at a time, so that at most one can pass it.
        return (likely if is_alone else most) <= left


def spent_today() -> tuple[float, int]:
    """Dollars, and calls of unknown price, since midnight UTC."""
    today = DailySpend.objects.filter(day=timezone.now().date(), purpose__in=BACKGROUND)
    totals = today.aggregate(usd=Sum("usd", default=0), unpriced=Sum("unpriced_calls", default=0))
    return totals["usd"], totals["unpriced"]


def run_within_budget(subject: Subject, jobs: Iterator[Job]) -> Spending:
    """A call's cost is known only afterwards, so calls go together only if the most that they could cost fits."""
    spending, most = Spending(), 1
    costs = Costs.of(subject)
    waiting = next(jobs, None)
    while waiting:
        allowance, wave = Allowance(costs, *spent_today()), list[Job]()
        while waiting and len(wave) < most and allowance.admits(waiting, is_alone=not wave):
            wave.append(waiting)
            waiting = next(jobs, None)
        if not wave or shutting_down.is_set():
            return Spending(spending.gradings, is_complete=False, waits_on_budget=not wave)
        gradings = grade_all(wave, shutting_down)
        atomically(partial(ledger.store, records_of(gradings)))
        spending.gradings += gradings
        costs.note(gradings)
        outages = [verdict.is_outage for grading in gradings for verdict in grading.verdicts]
        spending.is_complete &= not any(outages)
        if most > 1 and all(outages):
            break
        most = min(MAX_WAVE, most * 4)
    return spending


async def _price_of(model: str) -> Price | None:
    return await current_provider().client.price_of(model) if settings.JUDGE_BASE_URL else None
