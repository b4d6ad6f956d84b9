"""The ledger's calls and verdicts, as arrays."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from judges.ledger.mirroring import Columns, Mirror
from judges.models import Call, Item, Verdict

# As text, which NumPy reads many times faster than the drivers do. PostgreSQL ends it with its session's zone.
AT = "REPLACE(CAST(at AS TEXT), '+00', '')"
# One rule, for the mirror's SQL and for the ORM.
CALL_LESS = ("import", "batch", "live")
IS_TRAFFIC = f"is_evidence AND NOT swapped AND (call_id IS NOT NULL OR purpose IN {CALL_LESS})"
ON_TRAFFIC = Q(is_evidence=True, swapped=False) & (Q(call__isnull=False) | Q(purpose__in=CALL_LESS))


def case_codes(cases: Sequence[str]) -> list[int]:
    """There may be a case for each call, and they are only told apart, so their names are not kept."""
    codes = {case: int.from_bytes(blake2b(case.encode(), digest_size=7).digest()) for case in set(cases)}
    return [codes[case] for case in cases]


class Calls(Mirror):
    """Those of one segment. Their cases are numbered from 0."""

    model = Call
    selected = f'mine.id, item_id, {AT}, candidate, mine."case"'
    joined = "judges_item item JOIN judges_call mine ON item.id = mine.item_id"
    # An expression hides its column's index from the planner, which leaves it the other one.
    by_id = f"{joined} WHERE segment || '' = %s AND mine.id > %s AND mine.id <= %s"
    by_key = f"{joined} WHERE segment = %s AND mine.id + 0 > %s AND mine.id + 0 <= %s"
    types = {"id": np.int64, "item": np.int64, "at": "datetime64[us]", "name": np.int32, "case": np.int64}
    # The codes in order, and the number of each.
    _cases: tuple[NDArray[np.int64], NDArray[np.int64]]

    def keyed(self) -> QuerySet[Item]:
        return Item.objects.filter(segment=self.key)

    def encoded(self, column: str, values: Sequence[Any]) -> Sequence[Any]:
        return case_codes(values) if column == "case" else values

    def renumbered(self, columns: Columns) -> Columns:
        codes, inverse = np.unique(columns["case"], return_inverse=True)
        known, numbers = self._cases
        if len(new := codes[known.searchsorted(codes) == known.searchsorted(codes, "right")]):
            places = known.searchsorted(new)
            self._cases = np.insert(known, places, new), np.insert(numbers, places, len(known) + np.arange(len(new)))
        return columns | {"case": self._cases[1][self._cases[0].searchsorted(codes)][inverse]}

    def _forget(self) -> None:
        super()._forget()
        self._cases = np.empty(0, np.int64), np.empty(0, np.int64)


class Verdicts(Mirror):
    """Those that one subject gave on traffic."""

    model = Verdict
    selected = f"id, item_id, {AT}, label, COALESCE(call_id, 0), confidence"
    by_id = by_key = f"judges_verdict WHERE subject_id = %s AND id > %s AND id <= %s AND {IS_TRAFFIC}"
    types = {
        "id": np.int64,
        "item": np.int64,
        "at": "datetime64[us]",
        "name": np.int32,
        "call": np.int64,
        "confidence": np.float32,
    }

    def keyed(self) -> QuerySet[Verdict]:
        return Verdict.objects.filter(subject=self.key)
