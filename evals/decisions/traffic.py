"""A subject's traffic: each call that it has judged, with the verdict that covers it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eirel.values.arrays import positions
from evals.stats.grouping import Cells, renumber
from evals.stats.prediction import Flags
from evals.stats.tables import Integers
from judges.ledger.mirroring import Rows
from judges.ledger.mirrors import Calls, Verdicts
from judges.models import Subject


@dataclass(frozen=True, eq=False)
class Traffic:
    """The arrays have one entry for each call."""

    call_pk: Integers
    at: NDArray[np.datetime64]
    case: Integers
    # Positions in the three lists below.
    item: Integers
    candidate: Integers
    label: Integers
    item_pks: Integers
    candidates: list[str]
    # An abstention is the empty label. So is a gap, which has the last position.
    labels: list[str]
    verdicts: Rows

    @property
    def is_gap(self) -> Flags:
        """Calls with no verdict, where rivals have one. Only comparisons count them, as abstentions."""
        return self.label == len(self.labels) - 1


def traffic_of(subject: Subject) -> Traffic:
    # Verdicts first, so that the call of each is among those read.
    verdicts = Verdicts.of(subject.id).read()
    return _joined(Calls.of(subject.segment).read(), verdicts)


@lru_cache(maxsize=1)
def _joined(calls: Rows, verdicts: Rows) -> Traffic:
    item_pks, item = renumber(calls["item"])
    has_call = verdicts["call"] > 0
    on_items = _latest(verdicts, ~has_call, verdicts["item"], item_pks)
    on_calls = _latest(verdicts, has_call, verdicts["call"], calls["id"])
    verdict = np.where(on_calls >= 0, on_calls, on_items[item])
    judged: Any = slice(None)
    if (verdict < 0).any():
        judged = np.flatnonzero((verdict >= 0) | _gaps(calls, verdict >= 0))
        item_pks, item = renumber(calls["item"][judged])
    return Traffic(
        calls["id"][judged],
        calls["at"][judged],
        calls["case"][judged],
        item,
        calls["name"][judged].astype(np.int64),
        np.append(verdicts["name"], len(verdicts.names))[verdict[judged]].astype(np.int64),
        item_pks,
        calls.names,
        [*verdicts.names, ""],
        verdicts,
    )


def _gaps(calls: Rows, is_judged: Flags) -> Flags:
    """The calls of a judged candidate, on a judged case, where it has no verdict at all."""
    cells = Cells.of(calls["name"].astype(np.int64), calls["case"], len(calls.names))
    judged = cells.gather(is_judged.astype(np.float64))
    is_rival = (cells.sum(judged) > 0) & np.array([bool(name) for name in calls.names])
    return ((judged == 0) & is_rival[cells.group] & (np.bincount(cells.member, judged) > 0)[cells.member])[cells.of_row]


def _latest(verdicts: Rows, chosen: Flags, keys: Integers, wanted: Integers) -> Integers:
    """For each wanted key, the row of the latest chosen verdict that has it, or -1."""
    if not len(rows := np.flatnonzero(chosen)):
        return np.full(len(wanted), -1)
    at = verdicts["at"][rows].view(np.int64)
    if (at[1:] < at[:-1]).any():
        rows = rows[np.argsort(at, kind="stable")]
    # The spare last entry takes the keys that are not wanted.
    latest = np.full(len(wanted) + 1, -1)
    np.maximum.at(latest, positions(wanted, keys[rows]), np.arange(len(rows)))
    return np.append(rows, -1)[latest[:-1]]
