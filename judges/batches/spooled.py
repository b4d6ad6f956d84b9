"""Results that a stopping worker could not commit. They wait on disk, and the next worker stores them."""

from dataclasses import dataclass, replace
from functools import cache

import orjson
from pydantic import TypeAdapter

from eirel.db.spool import Spool
from eirel.db.spooling_writer import SpoolingWriter
from judges.batches import store
from judges.definitions.choices import find_version
from judges.grading.calls import Judge, judge_in_use
from judges.grading.jobs import Grading
from judges.ledger.records import Record
from judges.models import Purpose
from judges.provider.failures import JudgeFailure


@dataclass
class Graded:
    version_id: str
    record: Record
    failure: str | None


@dataclass
class Spooled:
    leased: store.Leased
    jobs: list[Graded]


def _encode(finished: store.Finished | None) -> bytes:
    if not (finished and finished.gradings):
        return b"null"  # Nothing was paid for, and the item is still pending.
    jobs = [Graded(it.job.version.id, it.record, it.failure.name if it.failure else None) for it in finished.gradings]
    return _shape().dump_json(Spooled(finished.leased, jobs))


def _decode(encoded: bytes) -> store.Finished | None:
    if (fields := orjson.loads(encoded)) is None:
        return None
    spooled = _shape().validate_python(fields)
    body, usual = orjson.loads(spooled.leased.request), judge_in_use(spooled.leased.role)
    used = {version.judge_id: version for version in (find_version(it.version_id) for it in spooled.jobs)}
    call = Judge(usual.shape, {**usual.versions, **used}).call_of(usual.shape.read(body), body, Purpose.BATCH)
    gradings = [
        Grading(
            replace(job, item=it.record.item, call=it.record.call),
            it.record.verdicts,
            JudgeFailure(it.failure) if it.failure else None,
        )
        for job, it in zip(call.jobs, spooled.jobs, strict=True)
    ]
    return store.Finished(spooled.leased, call, gradings)


def _finish(group: list[store.Finished | None]) -> list[bool]:
    store.finish([finished for finished in group if finished])
    return [True] * len(group)


@cache
def _shape() -> TypeAdapter[Spooled]:
    return TypeAdapter(Spooled)


writer = SpoolingWriter(_finish, Spool("batches"), _encode, _decode)
