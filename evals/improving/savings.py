"""The calls and money that cascades and reuse have saved. `count` runs inside each write to the ledger."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from django.db.models import F, Sum

from eirel.db.sql import insert
from evals.models import Saving
from judges.definitions.catalogue import as_stored
from judges.definitions.versions import JudgeVersion
from judges.ledger import Written
from judges.models import Purpose, Subject, Verdict

TRAFFIC = (Purpose.LIVE, Purpose.BATCH)
RECENT_VERDICTS = 1000


class Saved(NamedTuple):
    answered: int
    settled: int
    reused: int
    calls: int
    # None while the judge's calls have no known price.
    usd: float | None

    @property
    def share(self) -> float:
        return (self.settled + self.reused) / self.answered


def count(written: Written) -> None:
    totals: dict[str, list[float]] = defaultdict(lambda: [0, 0, 0.0])
    for _, verdict in written.verdicts:
        if (verdict.is_reused or verdict.decided_by) and verdict.purpose in TRAFFIC and not verdict.origin_pk:
            if verdict.is_reused:
                totals[verdict.subject.id][1] += 1
            elif verdict.decided_by != verdict.subject.model:
                totals[verdict.subject.id][0] += 1
                totals[verdict.subject.id][2] += verdict.cost_usd or 0
    if totals:
        columns = ("settled", "reused", "settled_usd")
        sums = ", ".join(f"{column} = evals_saving.{column} + excluded.{column}" for column in columns)
        rows = [(subject_id, *counts) for subject_id, counts in sorted(totals.items())]
        insert(
            "evals_saving", f"subject_id, {', '.join(columns)}", rows, f"ON CONFLICT (subject_id) DO UPDATE SET {sums}"
        )


def saved_by(subject: Subject, version: JudgeVersion) -> Saved | None:
    """Against asking the subject's own judge every time, at what its latest calls cost."""
    if not (saving := Saving.objects.filter(subject=subject).first()):
        return None
    totals = subject.spend.filter(purpose__in=TRAFFIC)
    answered = totals.aggregate(count=Sum(F("verdicts") + F("abstentions"), default=0))["count"]
    spared = saving.settled + saving.reused
    dear = as_stored(version.changed(cascade=None)).subject(subject.metric, subject.segment)
    price = usual_cost(dear.id)
    # A first model is asked about every item that is not reused, whoever settles it.
    first_usd = saving.settled_usd / max(1, saving.settled) * (answered - saving.reused)
    usd = None if price is None else spared * price - first_usd
    return Saved(max(answered, spared), saving.settled, saving.reused, spared * len(version.models), usd)


def usual_cost(subject_id: str) -> float | None:
    """Of one verdict that was paid for."""
    latest = Verdict.objects.filter(subject=subject_id).order_by("-id").values_list("calls", "cost_usd")
    costs = [cost for calls, cost in latest[:RECENT_VERDICTS] if calls and cost is not None]
    return fmean(costs) if costs else None
