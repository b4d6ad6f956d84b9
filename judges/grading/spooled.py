"""Verdicts as they wait on disk for the database."""

from dataclasses import replace
from functools import cache

import orjson
from django.conf import settings
from pydantic import TypeAdapter

from judges.ledger.records import NewVerdict, Record
from judges.ledger.storage import PROSE

# What a record and each of its verdicts hold beside their text.
OVERHEAD_BYTES = 1000


def size_of(records: list[Record]) -> int:
    return sum(
        len(record.item.content or "") + sum(len(verdict.raw_reply) + OVERHEAD_BYTES for verdict in record.verdicts)
        for record in records
    )


def encode_records(records: list[Record]) -> bytes:
    return _shape().dump_json(records if settings.CAPTURE_CONTENT else [*map(_without_text, records)])


def decode_records(encoded: bytes) -> list[Record]:
    return _shape().validate_python(orjson.loads(encoded))


@cache
def _shape() -> TypeAdapter[list[Record]]:
    return TypeAdapter(list[Record])


def _without_text(record: Record) -> Record:
    return replace(record, item=replace(record.item, content=None), verdicts=[*map(_without_prose, record.verdicts)])


def _without_prose(verdict: NewVerdict) -> NewVerdict:
    detail = {key: value for key, value in (verdict.detail or {}).items() if key not in PROSE}
    return replace(verdict, detail=detail, raw_reply="")
