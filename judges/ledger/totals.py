"""The spend that each write adds."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import attrgetter

from eirel.db.sql import insert
from judges.ledger.records import ABSTENTIONS, NewVerdict

SPEND_COLUMNS = ("usd", "calls", "unpriced_calls", "verdicts", "abstentions", "outages")
SPEND_OF = attrgetter("subject.id", "purpose", "at", "label", "failure", "calls", "cost_usd", "share")


class Totals:
    def __init__(self) -> None:
        self._by_subject: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0] * len(SPEND_COLUMNS))
        self._by_day: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0] * len(SPEND_COLUMNS))

    def add_spend(self, verdicts: Iterable[NewVerdict], sign: int = 1) -> None:
        alike = Counter(map(SPEND_OF, verdicts))
        for (subject_id, purpose, at, label, failure, calls, cost_usd, share), times in alike.items():
            count, is_outage = sign * times, failure not in ABSTENTIONS
            subject_total = self._by_subject[subject_id, str(purpose)]
            day_total = self._by_day[at.date().isoformat(), str(purpose)]
            # Each of a call's subjects counts the call, but the day counts it once.
            for total, part in ((subject_total, count), (day_total, count * share)):
                total[0] += count * (cost_usd or 0)
                total[1] += calls * part
                total[2] += calls * part if cost_usd is None else 0
                total[3] += count * bool(label)
                total[4] += count * (not label and not is_outage)
                total[5] += is_outage * part

    def write(self) -> None:
        _add("judges_subjectspend", "subject_id", self._by_subject)
        _add("judges_dailyspend", "day", self._by_day)


def _add(table: str, key: str, totals: dict[tuple[str, str], list[float]]) -> None:
    sums = ", ".join(f"{column} = {table}.{column} + excluded.{column}" for column in SPEND_COLUMNS)
    insert(
        table,
        f"{key}, purpose, {', '.join(SPEND_COLUMNS)}",
        [(*keys, float(usd), *map(round, counts)) for keys, (usd, *counts) in sorted(totals.items())],
        f"ON CONFLICT ({key}, purpose) DO UPDATE SET {sums}",
    )
