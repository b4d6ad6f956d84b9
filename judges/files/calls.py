"""Decides which of a file's calls are new, so that importing it twice changes nothing."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from eirel.db.sql import chunks
from eirel.values.formats import json_text
from judges import ledger
from judges.ledger.records import NewCall
from judges.models import Call, Item, Purpose

RUN_KEY = "run"
# A call's time, candidate, case and run. In a row, None matches anything.
Marks = tuple[datetime | None, str | None, str | None, str | None]


class FileCall(NamedTuple):
    req_id: str
    marks: Marks
    at: datetime | None
    metadata: str
    purpose: str
    # Otherwise, rows with the same marks speak of one call.
    is_its_own: bool


def call_from(req_id: str, row: dict[str, Any], *, is_its_own: bool, is_dated: bool = True) -> FileCall:
    """Without `is_dated`, the row's time is that of a label or verdict, and only bounds the call's."""
    at, run, metadata = row.get("item_at") or row.get("at"), row.get("run"), row.get("metadata")
    if run:
        metadata = {**(metadata or {}), RUN_KEY: run}
    marks = (at if is_dated or run else None, row.get("candidate"), row.get("case"), run)
    purpose = str(row.get("purpose") or Purpose.IMPORT.value)
    return FileCall(req_id, marks, at, json_text(metadata) if metadata else "", purpose, is_its_own and not run)


def calls_from(req_id: str, row: dict[str, Any], *, is_its_own: bool, is_dated: bool = True) -> list[FileCall]:
    if (listed := row.get("all_calls")) is not None:
        return [call_from(req_id, vars(call), is_its_own=True) for call in listed]
    return [call_from(req_id, row, is_its_own=is_its_own, is_dated=is_dated)]


class StoredCalls:
    """Finds the stored calls of some items by their marks."""

    def __init__(self, item_pks: Collection[int]) -> None:
        columns = ("id", "item", "at", "candidate", "case", "metadata")
        self.item_pks = ledger.items_in("judges_call", item_pks)
        self._rows = [
            row
            for pks in chunks(self.item_pks)
            for row in Call.objects.filter(item__in=pks).order_by("id").values_list(*columns)
        ]
        self._indexes: dict[Any, dict[Any, deque[int]]] = {}
        self._taken: set[tuple[Any, int]] = set()

    def take(self, item_pk: int, marks: Marks, taker: Any = None) -> int | None:
        """The first matching call that `taker` has not had yet."""
        given = tuple(mark is not None for mark in marks)
        if (given, taker) not in self._indexes:
            self._indexes[given, taker] = self._index(given)
        matching = self._indexes[given, taker].get((item_pk, marks))
        while matching:
            if (taker, pk := matching.popleft()) not in self._taken:
                self._taken.add((taker, pk))
                return pk
        return None

    def _index(self, given: tuple[bool, ...]) -> dict[Any, deque[int]]:
        index: dict[Any, deque[int]] = defaultdict(deque)
        for pk, item_pk, *marks, metadata in self._rows:
            marks.append(str(orjson.loads(metadata).get(RUN_KEY)) if given[-1] and metadata else "")
            index[item_pk, tuple(mark if used else None for mark, used in zip(marks, given, strict=True))].append(pk)
        return index


def add_calls(
    calls: Iterable[FileCall], items: dict[str, ledger.StoredItem], imported_at: datetime, origin_pk: int | None = None
) -> tuple[int, int]:
    """Returns how many were new, and how many known. The caller holds the items' locks."""
    distinct = _distinct(calls)
    stored = StoredCalls({items[call.req_id].pk for call in distinct})
    known = set()
    if stored.item_pks:
        made = dict(
            row
            for pks in chunks(stored.item_pks)
            for row in Item.objects.filter(id__in=pks).values_list("id", "created_at")
        )
        # The vaguest go last, or they would take the calls that others name.
        for index, call in sorted(enumerate(distinct), key=lambda each: each[1].marks.count(None)):
            pk, marks = items[call.req_id].pk, call.marks
            # An export without calls gives the item's own time, which its first call only nearly has.
            marks = (None, None, None, None) if marks == (made.get(pk), None, None, None) else marks
            if stored.take(pk, marks) is not None:
                known.add(index)
    new = []
    for index, (req_id, (_, candidate, case, _), at, metadata, purpose, _) in enumerate(distinct):
        if index not in known:
            item = items[req_id]
            made_call = NewCall(purpose, case or item.case, candidate or "", metadata, at or imported_at, origin_pk)
            new.append((item, made_call))
    ledger.store_calls(new)
    return len(new), len(known)


def _distinct(calls: Iterable[FileCall]) -> list[FileCall]:
    found: dict[Any, FileCall] = {}
    for index, call in enumerate(calls):
        key = index if call.is_its_own else (call.req_id, call.marks)
        first = found.setdefault(key, call)
        if call.at and first.at and call.at < first.at:
            found[key] = first._replace(at=call.at)
    return list(found.values())
