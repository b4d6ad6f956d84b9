"""The spend that each write adds."""

from collections import defaultdict
from collections.abc import Iterable

from eirel.db.sql import insert
from judges.ledger.records import NewVerdict

SPEND_COLUMNS = ("usd", "calls", "unpriced_calls", "verdicts", "abstentions", "outages")


class Totals:
    def __init__(self) -> None:
        self._by_subject: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0] * len(SPEND_COLUMNS))
        self._by_day: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0] * len(SPEND_COLUMNS))

    def add_spend(self, verdicts: Iterable[NewVerdict]) -> None:
        for verdict in verdicts:
            purpose, is_outage = str(verdict.purpose), verdict.is_outage
            subject_total = self._by_subject[verdict.subject.id, purpose]
            day_total = self._by_day[verdict.at.date().isoformat(), purpose]
            # Each of a call's subjects counts the call, but the day counts it once.
            for total, share in ((subject_total, 1), (day_total, verdict.share)):
                total[0] += verdict.cost_usd or 0
                total[1] += verdict.calls * share
                total[2] += verdict.calls * share if verdict.cost_usd is None else 0
                total[3] += bool(verdict.label)
                total[4] += not verdict.label and not is_outage
                total[5] += is_outage * share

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
