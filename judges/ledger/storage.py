"""Writes items and verdicts. Every function here runs inside its caller's transaction."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import orjson
from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from eirel.db.bulk import counting
from eirel.db.sql import chunks, insert, insert_numbered, look_up, named, query, slots, sql_time
from eirel.values.formats import json_text
from judges.definitions.subjects import SubjectKey
from judges.ledger.records import NewCall, NewItem, NewVerdict, Record, Trust, now
from judges.ledger.totals import Totals
from judges.models import Purpose, Subject, Verdict
from judges.models.ledger import IS_LATEST

# A judge's prose can quote the judged text, so it counts as content.
PROSE = {"guidance", "rationale", "reason"}


class StoredItem(NamedTuple):
    pk: int
    segment: str
    is_pair: bool
    has_content: bool
    digest: str
    case: str = ""


class Written(NamedTuple):
    """What one write has added, for those who keep state of their own about the ledger."""

    calls: Sequence[tuple[StoredItem, NewCall]] = ()
    verdicts: Sequence[tuple[StoredItem, NewVerdict]] = ()
    subjects: Sequence[SubjectKey] = ()
    # Items that have just lost calls, verdicts or labels, as an import was taken back.
    thinned: Sequence[StoredItem] = ()
    # Metrics whose scale has just changed.
    redeclared: Sequence[str] = ()
    # The last of an import has just gone.
    taken_back: bool = False


ITEM_COLUMNS = 'req_id, segment, is_pair, created_at, digest, "case", content'
# This leaves the text unread.
SELECTED_ITEM = ("req_id", "id", "segment", "is_pair", "content IS NOT NULL", "digest", '"case"')


def store(records: Sequence[Record]) -> dict[str, Trust]:
    """Returns the standing of each subject that was written to."""
    items = store_items(record.item for record in records)
    # A call that ended in an outage is made again, and must not count twice.
    made = [
        (record, call) for record in records if (call := record.call) and any(v.is_evidence for v in record.verdicts)
    ]
    call_pks = store_calls([(items[record.item.req_id], call) for record, call in made])
    for (record, _), call_pk in zip(made, call_pks, strict=True):
        for verdict in record.verdicts:
            verdict.call_pk = call_pk
    verdicts = [(items[record.item.req_id], v) for record in records for v in record.verdicts]
    subjects = _subjects_of(verdicts)
    trust = trust_in(subjects)
    _store_verdicts(verdicts, _add_subjects(subjects, known=trust))
    return trust


def store_each(calls: list[list[Record]]) -> list[dict[str, Trust]]:
    """For a GroupWriter, which gives each of its callers a receipt."""
    return [store([record for records in calls for record in records])] * len(calls)


def store_items(items: Iterable[NewItem]) -> dict[str, StoredItem]:
    rows = {row[0]: row for row in _item_rows(items)}
    # This locks a known item, so that a label which arrives now either sees our verdict or is seen.
    known = "ON CONFLICT (req_id) DO UPDATE SET content = excluded.content WHERE judges_item.content IS NULL"
    # On PostgreSQL a second statement costs more than RETURNING does. On SQLite it costs less.
    returning = f" RETURNING {', '.join(SELECTED_ITEM)}" if connection.vendor == "postgresql" else ""
    stored = insert("judges_item", ITEM_COLUMNS, rows.values(), known + returning)
    items = {row[0]: StoredItem._make(row[1:]) for row in stored}
    return items | find_items(rows.keys() - items.keys()) if len(items) < len(rows) else items


def add_items(items: Iterable[NewItem], origin_pk: int) -> list[int]:
    """For items that are thought to be new, which is far quicker. Raises IntegrityError if one is not."""
    return insert_numbered(
        "judges_item", f"{ITEM_COLUMNS}, origin_id", ((*row, origin_pk) for row in _item_rows(items))
    )


def _item_rows(items: Iterable[NewItem]) -> Iterator[tuple[Any, ...]]:
    capture = settings.CAPTURE_CONTENT
    return (
        (
            item.req_id,
            item.segment,
            item.is_pair,
            sql_time(item.at),
            item.digest,
            item.case,
            item.content if capture else None,
        )
        for item in items
    )


def store_calls(calls: Sequence[tuple[StoredItem, NewCall]]) -> list[int]:
    rows = (
        (item.pk, sql_time(call.at), str(call.purpose), call.candidate, call.case, call.metadata, call.origin_pk)
        for item, call in calls
    )
    pks = insert_numbered("judges_call", 'item_id, at, purpose, candidate, "case", metadata, origin_id', rows)
    tell_followers(Written(calls=calls))
    return pks


def items_in(table: str, item_pks: Iterable[int]) -> set[int]:
    """Those that have a row there. Most of an import's have none, and the ORM is slow to find that out."""
    return set(*look_up(["item_id"], table, "item_id", item_pks, "GROUP BY item_id"))


def find_items(req_ids: Iterable[str], *, lock: bool = False) -> dict[str, StoredItem]:
    return _items_by("req_id", dict.fromkeys(req_ids), lock)


def items_at(pks: Iterable[int], *, lock: bool = False) -> dict[str, StoredItem]:
    return _items_by("id", pks, lock)


def _items_by(key: str, values: Iterable[Any], lock: bool) -> dict[str, StoredItem]:
    ending = "ORDER BY id FOR NO KEY UPDATE" if lock and connection.vendor == "postgresql" else ""
    found, pks, segments, are_pairs, have_content, digests, cases = look_up(
        SELECTED_ITEM, "judges_item", key, values, ending
    )
    rows = zip(pks, segments, map(bool, are_pairs), map(bool, have_content), digests, cases, strict=True)
    return dict(zip(found, named(StoredItem, rows), strict=True))


def store_verdicts(verdicts: Sequence[tuple[StoredItem, NewVerdict]]) -> None:
    subjects = _subjects_of(verdicts)
    _store_verdicts(verdicts, _add_subjects(subjects, known=set(*look_up(["id"], "judges_subject", "id", subjects))))


def _subjects_of(verdicts: Sequence[tuple[StoredItem, NewVerdict]]) -> dict[str, SubjectKey]:
    return {verdict.subject.id: verdict.subject for _, verdict in verdicts}


def _add_subjects(subjects: dict[str, SubjectKey], known: Iterable[str]) -> list[SubjectKey]:
    """Returns those that are new."""
    if new := [subjects[subject_id] for subject_id in sorted(subjects.keys() - known)]:
        rows = [Subject(id=key.id, first_seen=now(), **asdict(key)) for key in new]
        Subject.objects.bulk_create(rows, ignore_conflicts=True)
    return new


def _store_verdicts(verdicts: Sequence[tuple[StoredItem, NewVerdict]], new_subjects: list[SubjectKey]) -> None:
    _mark_flips(verdicts)
    capture = settings.CAPTURE_CONTENT
    insert(
        "judges_verdict",
        "item_id, subject_id, at, purpose, swapped, label, failure, is_evidence, is_split, score, confidence, "
        "calls, prompt_tokens, completion_tokens, cost_usd, latency_ms, votes, detail, raw_reply, "
        "call_id, is_reused, decided_by, origin_id",
        (_verdict_row(item.pk, verdict, capture) for item, verdict in verdicts),
    )
    tell_followers(Written(verdicts=verdicts, subjects=new_subjects))
    with counting(Totals) as totals:
        totals.add_spend(verdict for _, verdict in verdicts)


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


def tell_followers(written: Written) -> None:
    """In the same transaction, so that a follower's state is never behind the ledger."""
    for follower in settings.LEDGER_FOLLOWERS:
        import_string(follower)(written)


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


def _verdict_row(item_pk: int, verdict: NewVerdict, capture: bool) -> tuple[Any, ...]:
    detail, raw_reply, is_evidence = verdict.detail, verdict.raw_reply, verdict.is_evidence
    if not capture:
        detail, raw_reply = {key: value for key, value in (detail or {}).items() if key not in PROSE}, ""
    return (
        item_pk,
        verdict.subject.id,
        sql_time(verdict.at),
        str(verdict.purpose),
        verdict.swapped,
        verdict.label,
        verdict.failure,
        is_evidence,
        verdict.is_split and is_evidence,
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
        verdict.call_pk,
        verdict.is_reused,
        verdict.decided_by,
        verdict.origin_pk,
    )
