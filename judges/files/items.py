"""Files of items."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import orjson
from pydantic import BeforeValidator, Field

from eirel.db.bulk import bulk_load
from eirel.files.cells import LIST_START, FileRow, Listed, Lowered, Word, listed, prefixed
from eirel.files.columns import Columns
from eirel.files.paging import streamed
from eirel.files.reading import Cell, Row
from eirel.files.staging import Faults, Imported, Reject, Report, Stage, staged, unreported
from eirel.values.inputs import Instant, Texts
from eirel.values.problems import Invalid
from judges import ledger
from judges.definitions.content import CONTENT_FIELDS, content_of
from judges.grading.requests import OracleSource, Turns
from judges.ledger.records import DEFAULT_SEGMENT, NewCall, NewItem, now
from judges.models import Item, Purpose

HEADER = [("question",), ("answer", "answers", "answer_a")]
ANSWER_COLUMNS = ("answer", "answer_a", "answer_b")
COLUMNS = [
    "item_id",
    "segment",
    "question",
    *ANSWER_COLUMNS,
    *CONTENT_FIELDS[2:],
    "is_pair",
    "content_digest",
    "at",
]
READ_COLUMNS = Columns(
    known={*COLUMNS, "answers", "bundle"},
    typed={"oracle_source", "applicable_metrics", "conversation_recent", "is_pair", "content_digest", "at"},
    mistaken={
        **dict.fromkeys(CONTENT_FIELDS[2:], ()),
        "item_id": ("id", "req_id"),
        "segment": (),
        "expected_answer": (
            *("reference", "references", "reference_answer", "expected", "expected_output", "ground_truth"),
            *("gold", "gold_answer", "correct_answer"),
        ),
    },
)


def answers_in(value: Any) -> Any:
    """An answer can have several lines, so only a JSON array holds several answers."""
    if not isinstance(value, str):
        return value
    return listed(Cell(value)) if LIST_START.match(value) else [value]


class ItemRow(FileRow):
    KEEP_BLANK = frozenset(
        {"question", *ANSWER_COLUMNS, "expected_answer", "constraints", "required_tool"}
        | {"attached_summary", "attached_full", "conversation_summary"}
    )

    item_id: Word | None = None
    segment: Word | None = None
    question: str | None = None
    answers: Annotated[Texts, Field(min_length=1, max_length=2), BeforeValidator(answers_in)] | None = None
    answer: str | None = None
    answer_a: str | None = None
    answer_b: str | None = None
    expected_answer: str | None = None
    expected_claims: Annotated[Texts, Listed] | None = None
    constraints: str | None = None
    must_not_claim: Annotated[Texts, Listed] | None = None
    required_tool: str | None = None
    oracle_source: Annotated[OracleSource, Lowered] | None = None
    candidate_citations: Annotated[Texts, Listed] | None = None
    applicable_metrics: Annotated[Texts, Listed] | None = None
    attached_summary: str | None = None
    attached_full: str | None = None
    conversation_summary: str | None = None
    conversation_recent: Annotated[Turns, Listed] | None = None
    # An export adds these three. The digest stands in for content that was never captured.
    is_pair: Annotated[bool, Lowered] | None = None
    content_digest: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")] | None = None
    at: Instant | None = None

    def given_answers(self) -> list[str]:
        if bool(self.answers) + bool(self.answer) + bool(self.answer_a or self.answer_b) > 1:
            raise Invalid("answers: give only one of answers, answer, or answer_a with answer_b")
        if self.answers or self.answer:
            return self.answers or [str(self.answer)]
        is_pair = self.is_pair or self.answer_a or self.answer_b or self.answer is None
        answers = [self.answer_a, self.answer_b] if is_pair else [self.answer]
        if None in answers:
            raise Invalid("answers: is required (or answer, or both answer_a and answer_b)")
        return [answer or "" for answer in answers]


class FileItem(NamedTuple):
    req_id: str
    # None if nobody named one, so that a known item keeps its own.
    segment: str | None
    is_pair: bool
    digest: str
    content: str | None
    case: str
    at: datetime | None
    is_derived: bool = False

    def as_new(self) -> NewItem:
        at = self.at or now()
        return NewItem(
            self.req_id, self.segment or DEFAULT_SEGMENT, self.is_pair, self.digest, self.content, self.case, at
        )


@dataclass(frozen=True)
class ItemOptions:
    segment: str | None = None
    prefix: str = ""

    def read(self, fields: dict[str, Any]) -> FileItem:
        row = ItemRow.read(flattened(fields))
        segment, at = self.segment or row.segment, row.at
        req_id = prefixed(self.prefix, row.item_id) if row.item_id else None
        if row.content_digest and req_id and not row.question:
            return FileItem(req_id, segment, bool(row.is_pair), row.content_digest, None, row.content_digest[:16], at)
        if row.question is None:
            raise Invalid("question: is required")
        content = content_of(vars(row))
        content["answers"] = row.given_answers()
        # A file names no role, so a derived id is the one that the usual route would give.
        role = "pairwise" if len(content["answers"]) == 2 else "eval"
        item = NewItem.of(content, role, segment or DEFAULT_SEGMENT, req_id)
        return FileItem(item.req_id, segment, item.is_pair, item.digest, item.content, item.case, at, not req_id)


def flattened(fields: dict[str, Any]) -> dict[str, Any]:
    """A row may also be a request as the API takes it."""
    return fields | fields["bundle"] if isinstance(fields.get("bundle"), dict) else fields


def import_items(path: Path, options: ItemOptions, report: Report = unreported) -> Imported:
    def check(row: Row) -> tuple[str, Any]:
        return "", (tuple(options.read(row.fields)), None)

    with staged(path, HEADER, check, report, READ_COLUMNS) as stage:
        return store_staged(stage, report)


def store_staged(stage: Stage, report: Report) -> Imported:
    """Each staged value is a FileItem, as a plain tuple for speed, and anything that the caller keeps with it."""
    faults, added, done = Faults(), 0, 0
    with bulk_load():
        for chunk in stage.in_order():
            added += add_items([(line, FileItem._make(item)) for line, (item, _) in chunk], faults.add)
            done += len(chunk)
            report("Storing", done, stage.total)
        faults.raise_any()
    return Imported(added, stage.total - added, stage.remarks)


def add_items(items: list[tuple[int, FileItem]], reject: Reject) -> int:
    stored = ledger.find_items(item.req_id for _, item in items)
    new: dict[str, NewItem] = {}
    for place, item in items:
        known = stored.get(item.req_id) or new.get(item.req_id)
        if known is None:
            new[item.req_id] = item.as_new()
        elif known.digest != item.digest or item.segment not in {None, known.segment}:
            difference = "different content" if known.digest != item.digest else f"the segment {known.segment!r}"
            reject(place, f"item_id {item.req_id!r} is already in use, with {difference}. Use --prefix or a new id.")
    added = ledger.store_items(new.values())
    for req_id, item_now in added.items():
        if item_now.digest != new[req_id].digest:
            raise Invalid(f"item_id {req_id!r} has just been taken by another import, with different content.")
    ledger.store_calls([(added[item.req_id], NewCall(Purpose.IMPORT, item.case, at=item.at)) for item in new.values()])
    return len(new)


def export_items(*, as_table: bool) -> Iterator[dict[str, Any]]:
    for item in streamed(Item.objects.values(), "id", text="content"):
        row = {"item_id": item["req_id"], "segment": item["segment"]}
        if item["content"] is None:
            row |= {"content_digest": item["digest"], "is_pair": item["is_pair"]}
        else:
            content = orjson.loads(item["content"])
            row |= {name: content[name] for name in CONTENT_FIELDS if name in content}
            if as_table:
                names = ANSWER_COLUMNS[1:] if item["is_pair"] else ANSWER_COLUMNS[:1]
                row |= dict(zip(names, row.pop("answers"), strict=True), is_pair=item["is_pair"])
        yield row | {"at": item["created_at"].isoformat()}
