"""The admitted items on which a judge and people differ."""

from collections.abc import Sequence
from typing import Any

from evals.validation.evidence import Evidence, Judged
from judges.models import Item


def disagreements(evidence: Evidence, gold_class: str = "", judge_class: str = "") -> list[Judged]:
    """The judge's most confident mistakes first. The two classes narrow it to one cell of the matrix."""
    classes = evidence.gold.classes
    rows = [
        row
        for row in evidence.judged
        if row.gold != row.judge and gold_class in {"", classes[row.gold]} and judge_class in {"", classes[row.judge]}
    ]
    return sorted(rows, key=lambda row: -(row.confidence or 0))


def describe(evidence: Evidence, rows: Sequence[Judged]) -> list[dict[str, Any]]:
    items = Item.objects.in_bulk([row.item_pk for row in rows])
    votes = {item.pk: item.votes for item in evidence.gold.items if item.pk in items}
    return [
        {
            "req_id": items[row.item_pk].req_id,
            "gold": evidence.gold.classes[row.gold],
            "judge": evidence.gold.classes[row.judge],
            "judge_label": row.label,
            "confidence": row.confidence,
            "labels": votes[row.item_pk],
            "content": items[row.item_pk].fields or None,
        }
        for row in rows
    ]
