"""The `hard_cases` strategy: items that a judge struggled with. They are no sample of the traffic."""

import random
from collections.abc import Iterator
from typing import Any

from django.db.models import Max

from annotation.queue.offers import Offers, can_be_shown, may_have
from annotation.queue.sweeps import by_index
from eirel.db.sql import chunks, query, slots
from judges.models import Item, Subject
from judges.models.ledger import IS_LATEST

SUBJECTS_AT_ONCE = 50
# Each with its partial index, which SQLite uses only where a query repeats the condition.
ABSTAINED = ("is_evidence AND label = ''", "verdict_abstained")
SPLIT = ("is_split", "verdict_split")
HARD_REASON = "hard_cases: chosen for review; labels on it stay out of the agreement figures"


def offer_hard(offers: Offers, segment: str | None) -> None:
    """Abstentions first, then verdicts outside the accept region, which weigh the same, then splits."""
    last_id = Item.objects.aggregate(last=Max("id"))["last"] or 0
    in_segment = Subject.objects.filter(segment=segment) if segment else Subject.objects.all()
    subjects = list(in_segment.exclude(membership__pool__progress__target=0).values_list("id", flat=True))
    random.shuffle(subjects)

    def items() -> Iterator[int]:
        yield from _hard(offers, subjects, *ABSTAINED, last_id)
        yield from _unsure(offers, subjects)
        yield from _hard(offers, subjects, *SPLIT, last_id)

    offers.fill(items(), HARD_REASON)


def _hard(offers: Offers, subjects: list[str], is_hard: str, index: str, last_id: int) -> Iterator[int]:
    first = f"SELECT MIN(item_id) FROM judges_verdict {by_index(index)} WHERE subject_id = subject.id AND {is_hard}"
    start = random.randint(0, last_id)
    for some in _those_with(subjects, f"({first}) IS NOT NULL"):
        for part in (f"item_id >= {start}", f"item_id < {start}"):
            yield from _offerable(offers, [*some], f"{is_hard} AND {part}", [], index, "item_id")


def _unsure(offers: Offers, subjects: list[str]) -> Iterator[int]:
    least = "(SELECT MIN(confidence) FROM judges_verdict WHERE subject_id = subject.id AND confidence IS NOT NULL)"
    for some in _those_with(subjects, f"accept_threshold IS NOT NULL AND {least} < accept_threshold"):
        for subject, threshold in some.items():
            yield from _offerable(
                offers, [subject], "NOT swapped AND confidence < %s", [threshold], "verdict_by_confidence", "confidence"
            )


def _those_with(subjects: list[str], condition: str) -> Iterator[dict[str, float | None]]:
    """Groups of subjects, with their thresholds. MAX and MIN read one end of an index, and never scan."""
    for some in chunks(subjects, SUBJECTS_AT_ONCE):
        sql = f"SELECT id, accept_threshold FROM judges_subject subject WHERE id IN {slots(some)} AND {condition}"
        if found := dict(query(sql, some)):
            yield found


def _offerable(
    offers: Offers, subjects: list[str], condition: str, values: list[Any], index: str, order: str
) -> Iterator[int]:
    """Items by their standing verdicts. One can have several, so it asks until it runs out."""
    item = "judges_verdict.item_id"
    while True:
        taken, room = [0, *offers.reasons, *offers.withheld], offers.room
        rows = query(
            f"SELECT item_id FROM judges_verdict {by_index(index)} WHERE subject_id IN {slots(subjects)} "
            f"AND {condition} AND item_id NOT IN {slots(taken)} AND {may_have(item)} "
            f"AND {can_be_shown(item)} AND {IS_LATEST} ORDER BY subject_id, {order} LIMIT {room}",
            [*subjects, *values, *taken, *offers.values],
        )
        yield from (found for (found,) in rows)
        if len(rows) < room:
            return
