"""Reads what the ledger and the gold set hold about one subject."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from annotation.labels.gold import GoldSet
from annotation.labels.pools import pool_id_of
from eirel.db.sql import query, sql_time
from evals.models import Standing
from evals.validation.gate import Counts
from judges.models import Subject
from judges.models.ledger import IS_LATEST

# The swap set and the judge's own class shares are measured on its latest verdicts.
MAX_SWAP_PAIRS = 10_000
MAX_TRAFFIC = 20_000
ALWAYS = datetime(1, 1, 1, tzinfo=UTC)


class Judged(NamedTuple):
    """An admitted item with a verdict. The classes are positions in the gold set's list."""

    item_pk: int
    gold: int
    judge: int
    label: str
    confidence: float | None


@dataclass
class Evidence:
    subject: Subject
    gold: GoldSet
    since: datetime

    @classmethod
    def of(cls, subject: Subject, gold: GoldSet | None = None) -> "Evidence":
        since = Standing.objects.filter(subject=subject).values_list("evidence_since", flat=True).first()
        return cls(subject, gold or GoldSet.of(subject.membership.pool), since or ALWAYS)

    @cached_property
    def verdicts(self) -> dict[int, tuple[str, float | None]]:
        """Each admitted item's latest label and confidence, in the original order. Abstentions are empty."""
        # CROSS JOIN tells SQLite to start from the gold set, which is small beside the ledger.
        rows = query(
            "SELECT gold.item_id, label, confidence FROM annotation_gold gold CROSS JOIN judges_verdict "
            "WHERE gold.pool_id = %s AND judges_verdict.item_id = gold.item_id AND subject_id = %s "
            f"AND NOT swapped AND at >= %s AND {IS_LATEST}",
            [pool_id_of(self.subject), self.subject.id, sql_time(self.since)],
        )
        return {item: (label, confidence) for item, label, confidence in rows if item in self.gold.admitted}

    @cached_property
    def judged(self) -> list[Judged]:
        return [
            Judged(item, gold, self.gold.class_index[verdict[0]], *verdict)
            for item, gold in self.gold.admitted.items()
            if (verdict := self.verdicts.get(item)) and verdict[0]
        ]

    @cached_property
    def both_orders(self) -> dict[int, tuple[str, str]]:
        """The original and swapped labels of each item that was put to the judge both ways."""
        if not self.gold.scale.for_pairs:
            return {}
        rows = query(
            "SELECT pair.item_id, swapped, label FROM (SELECT DISTINCT item_id FROM "
            "(SELECT item_id FROM judges_verdict "
            f"WHERE subject_id = %s AND swapped ORDER BY id DESC LIMIT {MAX_SWAP_PAIRS}) latest) pair "
            "CROSS JOIN judges_verdict WHERE judges_verdict.item_id = pair.item_id AND subject_id = %s "
            f"AND at >= %s AND {IS_LATEST}",
            [self.subject.id, self.subject.id, sql_time(self.since)],
        )
        original = {item: label for item, swapped, label in rows if not swapped}
        return {item: (original.get(item, ""), label) for item, swapped, label in rows if swapped}

    @cached_property
    def counts(self) -> Counts:
        pairs = [labels for labels in self.both_orders.values() if all(labels)]
        return Counts(
            confusion_of([(row.gold, row.judge) for row in self.judged], len(self.gold.classes)),
            abstained=len(self.verdicts) - len(self.judged),
            unjudged=len(self.gold.admitted) - len(self.verdicts),
            overlap=self.gold.overlap,
            is_pairwise=self.gold.scale.for_pairs,
            swap_pairs=len(pairs),
            swap_flips=sum(original != swapped for original, swapped in pairs),
        )

    @property
    def confidence_and_error(self) -> tuple[list[float], list[bool]]:
        stated = [(row.confidence, row.gold != row.judge) for row in self.judged if row.confidence is not None]
        return [confidence for confidence, _ in stated], [is_error for _, is_error in stated]


def confusion_of(pairs: list[tuple[int, int]], size: int) -> list[list[int]]:
    cells = Counter(pairs)
    return [[cells[gold, judge] for judge in range(size)] for gold in range(size)]


def recent_traffic(subject: Subject, since: datetime, most: int = MAX_TRAFFIC) -> dict[int, str]:
    """Each item's label among the subject's latest verdicts, without the ones that validation asked for."""
    rows = query(
        "SELECT item_id, label FROM (SELECT id, item_id, label, at, purpose, swapped, is_evidence FROM judges_verdict "
        f"WHERE subject_id = %s ORDER BY id DESC LIMIT {most}) latest "
        "WHERE is_evidence AND NOT swapped AND purpose <> 'replay' AND at >= %s ORDER BY at, id",
        [subject.id, sql_time(since)],
    )
    return {item: label for item, label in dict(rows).items() if label}
