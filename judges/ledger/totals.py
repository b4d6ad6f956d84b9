"""The spend that each write adds."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from eirel.db.sql import insert
from judges.ledger.records import ABSTENTIONS, NewVerdict

SPEND_COLUMNS = ("usd", "calls", "unpriced_calls", "verdicts", "abstentions", "outages")

Sums = dict[tuple[str, str], list[float]]


class Totals:
    def __init__(self) -> None:
        # For each kind of verdict: how many there are, their calls and their cost.
        self._alike: dict[tuple[Any, ...], list[float]] = defaultdict(lambda: [0, 0, 0])

    def add_spend(self, verdicts: Iterable[NewVerdict], sign: int = 1) -> None:
        for each in verdicts:
            usd = each.cost_usd
            sums = self._alike[
                each.subject.id, each.purpose, each.at.date(), not each.label, each.failure, usd is None, each.share
            ]
            sums[0] += sign
            sums[1] += sign * each.calls
            sums[2] += sign * (usd or 0)

    def write(self) -> None:
        by_subject: Sums = defaultdict(lambda: [0] * len(SPEND_COLUMNS))
        by_day: Sums = defaultdict(lambda: [0] * len(SPEND_COLUMNS))
        for kind, (count, calls, usd) in self._alike.items():
            subject_id, purpose, day, has_no_label, failure, is_unpriced, share = kind
            is_outage = failure not in ABSTENTIONS
            subject_total, day_total = by_subject[subject_id, str(purpose)], by_day[day.isoformat(), str(purpose)]
            # Each of a call's subjects counts the call, but the day counts it once.
            for total, part in ((subject_total, 1), (day_total, share)):
                total[0] += usd
                total[1] += calls * part
                total[2] += calls * part * is_unpriced
                total[3] += count * (not has_no_label)
                total[4] += count * (has_no_label and not is_outage)
                total[5] += count * part * is_outage
        _add("judges_subjectspend", "subject_id", by_subject)
        _add("judges_dailyspend", "day", by_day)


def _add(table: str, key: str, totals: Sums) -> None:
    sums = ", ".join(f"{column} = {table}.{column} + excluded.{column}" for column in SPEND_COLUMNS)
    insert(
        table,
        f"{key}, purpose, {', '.join(SPEND_COLUMNS)}",
        [(*keys, float(usd), *map(round, counts)) for keys, (usd, *counts) in sorted(totals.items())],
        f"ON CONFLICT ({key}, purpose) DO UPDATE SET {sums}",
    )
