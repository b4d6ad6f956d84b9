"""Writes items and verdicts. Every function here runs inside its caller's transaction."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import orjson
from django.conf import settings
from django.db import connection

from eirel.db.bulk import counting
from eirel.db.sql import chunks, insert, query, slots, sql_time
from eirel.values.formats import json_text
from judges.definitions.subjects import SubjectKey, pool_id
from judges.ledger.records import NewItem, NewVerdict, Record, Trust, now
from judges.ledger.totals import Totals
from judges.models import Purpose, Subject, Verdict
from judges.models.ledger import IS_LATEST

DRAW_BITS = 31
# A judge's prose can quote the judged text, so it counts as content.
PROSE = {"guidance", "rationale", "reason"}


class StoredItem(NamedTuple):
    pk: int
    segment: str
    is_pair: bool
    is_labelled: bool
    has_content: bool
    digest: str


# Not IS NOT NULL, which SQLite 3.40 gets wrong in a RETURNING clause.
STORED_ITEM = "req_id, id, segment, is_pair, is_labelled, COALESCE(content <> '', FALSE), digest"


def new_draw() -> int:
    return random.getrandbits(DRAW_BITS)


def store(records: Sequence[Record]) -> dict[str, Trust]:
    """Returns the standing of each subject that was written to."""
    items = store_items(record.item for record in records)
    return store_verdicts([(items[record.item.req_id], v) for record in records for v in record.verdicts])


def store_each(calls: list[list[Record]]) -> list[dict[str, Trust]]:
    """For a GroupWriter, which gives each of its callers a receipt."""
    return [store([record for records in calls for record in records])] * len(calls)


def store_items(items: Iterable[NewItem]) -> dict[str, StoredItem]:
    capture = settings.CAPTURE_CONTENT
    rows = {
        item.req_id: (
            item.req_id,
            item.segment,
            item.is_pair,
            sql_time(item.at),
            item.digest,
            item.content if capture else None,
        )
        for item in items
    }
    # Updating a known item locks it, so that a label which arrives now either sees our verdict or is seen.
    stored = insert(
        "judges_item",
        "req_id, segment, is_pair, created_at, digest, content",
        rows.values(),
        "ON CONFLICT (req_id) DO UPDATE SET content = COALESCE(judges_item.content, excluded.content) "
        f"RETURNING {STORED_ITEM}",
    )
    return {row[0]: StoredItem(*row[1:]) for row in stored}


def find_items(req_ids: Iterable[str], *, lock: bool = False) -> dict[str, StoredItem]:
    ending = " ORDER BY id FOR NO KEY UPDATE" if lock and connection.vendor == "postgresql" else ""
    return {
        row[0]: StoredItem(*row[1:])
        for chunk in chunks(set(req_ids))
        for row in query(f"SELECT {STORED_ITEM} FROM judges_item WHERE req_id IN {slots(chunk)}{ending}", chunk)
    }


def store_verdicts(verdicts: Sequence[tuple[StoredItem, NewVerdict]]) -> dict[str, Trust]:
    _mark_flips(verdicts)
    trust = _ensure_subjects({verdict.subject.id: verdict.subject for _, verdict in verdicts})
    insert(
        "judges_verdict",
        "item_id, subject_id, at, purpose, swapped, label, failure, is_evidence, hardness, score, confidence, "
        "calls, prompt_tokens, completion_tokens, cost_usd, latency_ms, votes, detail, raw_reply",
        (_verdict_row(item.pk, verdict) for item, verdict in verdicts),
    )
    evidence = [(item, verdict) for item, verdict in verdicts if verdict.is_evidence]
    _store_entries(evidence)
    with counting(Totals) as totals:
        totals.add_spend(verdict for _, verdict in verdicts)
        # Live swaps are left out, or steady traffic would start a run on every tick.
        totals.subjects_with_new_evidence.update(
            verdict.subject
            for item, verdict in evidence
            if item.is_labelled or (verdict.swapped and verdict.purpose != Purpose.LIVE)
        )
    return trust


def read_back(row: Verdict, subject: SubjectKey) -> NewVerdict:
    """What a response needs of a stored verdict."""
    return NewVerdict(
        subject,
        row.purpose,
        row.swapped,
        row.label,
        row.failure,
        row.score,
        row.confidence,
        cost_usd=row.cost_usd,
        votes=orjson.loads(row.votes or "null"),
        detail=orjson.loads(row.detail or "null"),
    )


def trust_in(subject_ids: Collection[str]) -> dict[str, Trust]:
    sql = "SELECT id, assurance, accept_threshold FROM judges_subject WHERE id IN "
    return {row[0]: Trust(*row[1:]) for ids in chunks(subject_ids) for row in query(sql + slots(ids), ids)}


def ensure_pools(pools: Iterable[tuple[str, str]]) -> None:
    rows = sorted((pool_id(metric, segment), metric, segment) for metric, segment in set(pools))
    insert("judges_pool", "id, metric, segment", rows, "ON CONFLICT DO NOTHING")


def _ensure_subjects(keys: dict[str, SubjectKey]) -> dict[str, Trust]:
    trust = trust_in(keys)
    if new := [key for subject_id, key in sorted(keys.items()) if subject_id not in trust]:
        ensure_pools((key.metric, key.segment) for key in new)
        subjects = [Subject(id=key.id, pool_id=key.pool_id, first_seen=now(), **asdict(key)) for key in new]
        Subject.objects.bulk_create(subjects, ignore_conflicts=True)
    return trust


def _mark_flips(verdicts: Sequence[tuple[StoredItem, NewVerdict]]) -> None:
    """A call that judges both orders marks its own flip. Here the orders come apart, and the later one is marked."""
    apart = [
        (item.pk, verdict)
        for item, verdict in verdicts
        if item.is_pair and verdict.label and verdict.purpose in {Purpose.IMPORT, Purpose.SWAP}
    ]
    labels: dict[tuple[Any, ...], str] = {}
    for pks in chunks({pk for pk, _ in apart}):
        sql = f"SELECT item_id, subject_id, swapped, label FROM judges_verdict WHERE item_id IN {slots(pks)}"
        labels |= {row[:3]: row[3] for row in query(f"{sql} AND {IS_LATEST}", pks)}
    for pk, verdict in apart:
        verdict.is_split |= labels.get((pk, verdict.subject.id, not verdict.swapped), "") not in {"", verdict.label}
        labels[pk, verdict.subject.id, verdict.swapped] = verdict.label


def _verdict_row(item_pk: int, verdict: NewVerdict) -> tuple[Any, ...]:
    detail, raw_reply = verdict.detail, verdict.raw_reply
    if not settings.CAPTURE_CONTENT:
        detail, raw_reply = {key: value for key, value in (detail or {}).items() if key not in PROSE}, ""
    return (
        item_pk,
        verdict.subject.id,
        sql_time(verdict.at),
        str(verdict.purpose),
        verdict.swapped,
        verdict.label,
        verdict.failure,
        verdict.is_evidence,
        verdict.hardness,
        verdict.score,
        verdict.confidence,
        verdict.calls,
        verdict.prompt_tokens,
        verdict.completion_tokens,
        verdict.cost_usd,
        verdict.latency_ms,
        json_text(verdict.votes) if verdict.votes else "",
        json_text(detail) if detail else "",
        raw_reply,
    )


def _store_entries(evidence: Sequence[tuple[StoredItem, NewVerdict]]) -> None:
    entries: dict[tuple[StoredItem, int], bool] = defaultdict(bool)
    for item, verdict in evidence:
        entries[item, verdict.subject.pool_id] |= bool(verdict.label) and not verdict.swapped
    insert(
        "judges_entry",
        "item_id, pool_id, has_verdict, draw",
        (
            (item.pk, pool, has_verdict, new_draw() if item.has_content else None)
            for (item, pool), has_verdict in entries.items()
        ),
        "ON CONFLICT (item_id, pool_id) DO UPDATE SET draw = COALESCE(judges_entry.draw, excluded.draw), "
        "has_verdict = judges_entry.has_verdict OR excluded.has_verdict",
    )
