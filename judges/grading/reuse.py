"""Answers repeated content from a verdict that is stored, or that another call is waiting for."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from django.db import Error

from eirel.db.sql import query
from eirel.runtime.event_loop import in_database_thread
from judges import ledger
from judges.definitions.subjects import SubjectKey
from judges.ledger.records import NewVerdict
from judges.models import Verdict
from judges.provider.asking import TimeLimit

# A fresh verdict is shared from memory until the ledger has had time to take it.
LINGER_SECONDS = 2
# A database that is away must not hold a call up: the provider is asked instead.
LOOK_UP_SECONDS = 2
# In a verdict's detail: the label of a cascade's first judge, on an item that it settled and that was audited.
AUDITED_LABEL = "first_label"

REUSED_COLUMNS = ("label", "score", "confidence", "votes", "detail", "is_split", "decided_by")
# By digest, since files give the same content an id for each system that wrote it.
# Through the ORM, this one query halved the rate of calls with `reuse`.
LATEST_ON_CONTENT = f"""SELECT {", ".join(REUSED_COLUMNS)} FROM judges_verdict
    WHERE item_id IN (SELECT id FROM judges_item WHERE digest = %s) AND subject_id = %s AND swapped = %s
    AND is_evidence AND label <> '' ORDER BY item_id DESC, id DESC LIMIT 1"""

Verdicts = list[NewVerdict]


@dataclass(frozen=True, slots=True)
class Wanted:
    digest: str
    subjects: tuple[SubjectKey, ...]
    orders: tuple[bool, ...]


_shared: dict[tuple[asyncio.AbstractEventLoop, Wanted], asyncio.Future[Verdicts | None]] = {}


async def reused_or(
    wanted: Wanted, purpose: str, time_limit: TimeLimit, judge: Callable[[], Awaitable[Verdicts]]
) -> Verdicts:
    loop = asyncio.get_running_loop()
    if waited_for := _shared.get((loop, wanted)):
        await asyncio.wait([waited_for], timeout=time_limit.seconds_left if time_limit.is_live else None)
        verdicts = waited_for.result() if waited_for.done() else None
        return _repeated(verdicts, purpose) if verdicts else await judge()
    promise = _shared[loop, wanted] = loop.create_future()
    try:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(min(LOOK_UP_SECONDS, time_limit.seconds_left / 4)):
                if verdicts := await in_database_thread(_stored, wanted):
                    promise.set_result(verdicts)
                    return _repeated(verdicts, purpose)
        verdicts = await judge()
        if all(verdict.label for verdict in verdicts):
            promise.set_result(_repeated(verdicts, purpose))
        return verdicts
    finally:
        if promise.done():
            loop.call_later(LINGER_SECONDS, _shared.pop, (loop, wanted), None)
        else:
            promise.set_result(None)
            del _shared[loop, wanted]


def _stored(wanted: Wanted) -> Verdicts | None:
    verdicts = []
    for swapped in wanted.orders:
        for subject in wanted.subjects:
            if not (rows := query(LATEST_ON_CONTENT, [wanted.digest, subject.id, swapped])):
                return None
            row = Verdict(swapped=swapped, **dict(zip(REUSED_COLUMNS, rows[0], strict=True)))
            verdict = ledger.read_back(row, subject)
            verdicts.append(replace(verdict, is_split=bool(row.is_split), decided_by=row.decided_by))
    return verdicts


def _repeated(verdicts: Sequence[NewVerdict], purpose: str) -> Verdicts:
    return [
        NewVerdict(
            verdict.subject,
            purpose,
            verdict.swapped,
            verdict.label,
            score=verdict.score,
            confidence=verdict.confidence,
            is_split=verdict.is_split,
            cost_usd=0.0,
            latency_ms=0,
            votes=verdict.votes,
            detail={key: value for key, value in (verdict.detail or {}).items() if key != AUDITED_LABEL},
            is_reused=True,
            decided_by=verdict.decided_by,
        )
        for verdict in verdicts
    ]
