"""Items as rows hold them."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, NamedTuple, get_args

import orjson
from pydantic import BeforeValidator, Field, create_model

from eirel.db.sql import named
from eirel.files.cells import LIST_START, FileRow, Listed, Lowered, Nested, RequiredWord, Word, listed, structure_in
from eirel.files.lots import MAX_ROW_CHARACTERS
from eirel.files.paging import in_lots, iso_time, pages, unread_time
from eirel.values.formats import json_text
from eirel.values.inputs import Instant, Note, Texts, storable
from eirel.values.problems import Invalid
from judges.definitions.content import CONTENT_FIELDS, ContentFields, content_of, default_case
from judges.definitions.origins import Metadata
from judges.definitions.subjects import framed_digest
from judges.ledger.records import DEFAULT_SEGMENT, NewItem, canonical, derived_id, now
from judges.models import Call, Item, Purpose

ANSWER_COLUMNS = ("answer", "answer_a", "answer_b")
TEXT_FIELDS = [name for name, field in ContentFields.model_fields.items() if str in get_args(field.annotation)]
COLUMNS = [
    *("item_id", "segment", "question", *ANSWER_COLUMNS),
    *(name for name in CONTENT_FIELDS if name not in {"question", "answers"}),
    *("is_pair", "content_digest", "at", "candidate", "case", "metadata", "all_calls", "verbatim", "skips"),
]
# What Ragas, LangChain and ShareGPT call the speakers.
ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant"}
MAX_CALL_BYTES_IN_A_ROW = 2**20


def as_text(value: Any) -> Any:
    if isinstance(value, dict | list):
        raise ValueError("must be text. To read a part of it, give --map a dotted path")
    return str(value).lower() if isinstance(value, bool) else value


def answers_in(value: Any) -> Any:
    """An answer can have several lines, so only an array holds several answers."""
    if not isinstance(value, str):
        return value
    return listed(value) if LIST_START.match(value) else [value]


def passages_in(value: Any) -> Any:
    """So can a passage."""
    passages = answers_in(value)
    return list(map(_with_text, passages)) if isinstance(passages, list) else passages


def _with_text(passage: Any) -> Any:
    if isinstance(passage, dict) and "text" not in passage:
        return passage | {"text": passage.get("page_content", passage.get("content"))}
    return passage


def messages_in(value: Any) -> Any:
    turns = listed(value)
    return list(map(_with_role, turns)) if isinstance(turns, list) else turns


def _with_role(turn: Any) -> Any:
    if not isinstance(turn, dict) or "role" in turn or not isinstance(who := turn.get("type", turn.get("from")), str):
        return turn
    said = {"role": ROLES.get(who, who), "content": turn.get("content", turn.get("value"))}
    return said | {"tool_calls": turn.get("tool_calls") or None}


def reference_in(value: Any) -> Any:
    if isinstance(value, bool):
        return "true | yes" if value else "false | no"
    return value if isinstance(value, list) else as_text(value)


def _reference(given: str | list[Any], answers: list[str]) -> str:
    """A list holds alternatives, unless the answer is a list too."""
    alternatives = alternatives_in(given) if isinstance(given, str) else given
    try:
        if alternatives is None or any(_is_a_list(answer) for answer in answers):
            return given if isinstance(given, str) else json_text(given)
        parts = (json_text(each) if isinstance(each, dict | list) else reference_in(each) for each in alternatives)
        return storable(" | ".join(str(part) for part in parts if part is not None))
    except TypeError:
        raise Invalid("expected_answer: is not JSON that can be stored") from None


def _is_a_list(answer: str) -> bool:
    return answer.lstrip().startswith("[") and isinstance(structure_in(answer), list)


def alternatives_in(reference: str) -> list[str] | None:
    found = structure_in(reference) if LIST_START.match(reference) else None
    return found if isinstance(found, list) and all(isinstance(each, str) for each in found) else None


READERS = {
    "answers": BeforeValidator(answers_in),
    "contexts": BeforeValidator(passages_in),
    "messages": BeforeValidator(messages_in),
    "oracle_source": Lowered,
}
Text = Annotated[str, BeforeValidator(as_text)]
_ContentCells: Any = create_model(  # type: ignore[call-overload]
    "ContentCells",
    __base__=FileRow,
    **{
        name: (
            Annotated[field.annotation, READERS.get(name, BeforeValidator(as_text) if name in TEXT_FIELDS else Listed)],
            None,
        )
        for name, field in ContentFields.model_fields.items()
    },
)


class CallRow(FileRow):
    at: Instant | None = None
    candidate: Word | None = None
    case: Word | None = None
    metadata: Annotated[Metadata, Nested] | None = None


class ExportedCall(CallRow):
    purpose: Annotated[Purpose, Lowered] = Purpose.IMPORT


class ExportedSkip(FileRow):
    TEXTS = frozenset({"note"})

    annotator: RequiredWord
    at: Instant | None = None
    note: Note = ""


class ItemRow(CallRow, _ContentCells):
    TEXTS = frozenset({*TEXT_FIELDS, *ANSWER_COLUMNS})
    NAMES = frozenset({"item_id", "segment", "candidate", "answers", "expected_claims", "must_not_claim"})

    item_id: Word | None = None
    segment: Word | None = None
    answers: Annotated[Texts, Field(min_length=1, max_length=2), READERS["answers"]] | None = None
    answer: Text | None = None
    answer_a: Text | None = None
    answer_b: Text | None = None
    expected_answer: Annotated[list[Any] | str, BeforeValidator(reference_in)] | None = None
    # Tells apart the calls of one system on one case.
    run: Word | None = None
    # The item's own time, on a row whose `at` is that of a label or a verdict.
    item_at: Instant | None = None
    # The reference is one text, although it looks like a list.
    verbatim: Annotated[bool, Lowered] | None = None
    # An export adds the rest. The digest stands in for content that was never captured.
    is_pair: Annotated[bool, Lowered] | None = None
    content_digest: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")] | None = None
    all_calls: Annotated[list[ExportedCall], Listed] | None = None
    # Without them, the labels that were given would pass for the whole sample.
    skips: Annotated[list[ExportedSkip], Listed] | None = None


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

    def as_new(self, imported_at: datetime | None = None) -> NewItem:
        at = self.at or imported_at or now()
        return NewItem(
            self.req_id, self.segment or DEFAULT_SEGMENT, self.is_pair, self.digest, self.content, self.case, at
        )


def item_from(row: dict[str, Any]) -> FileItem:
    """`row` holds ItemRow's fields, already read."""
    req_id, segment, case = row.get("item_id"), row.get("segment"), row.get("case")
    at = row.get("item_at") or row.get("at")
    if (digest := row.get("content_digest")) and req_id and not row.get("question"):
        return FileItem(req_id, segment, bool(row.get("is_pair")), digest, None, case or digest[:16], at)
    if row.get("question") is None and not row.get("messages"):
        raise Invalid("question: is required")
    row["answers"] = answers = _answers(row)
    reference = row.get("expected_answer")
    if isinstance(reference, list) or (reference and "[" in reference[:20] and not row.get("verbatim")):
        row["expected_answer"] = _reference(reference, answers or [])
    content = content_of(row)
    digest, text = canonical(content)
    # Rows of Parquet or a workbook have met no limit yet.
    if len(text) > 2 * MAX_ROW_CHARACTERS:
        raise Invalid("the row is over 16 MB")
    is_pair = len(content["answers"]) == 2
    # A file names no kind of judge, so a derived id is the one that the usual route would give.
    named_as = req_id or derived_id("pairwise" if is_pair else "eval", segment or DEFAULT_SEGMENT, digest)
    return FileItem(named_as, segment, is_pair, digest, text, case or default_case(content, digest), at, not req_id)


def _answers(row: dict[str, Any]) -> list[str] | None:
    listed_answers, answer = row.get("answers"), row.get("answer")
    first, second = row.get("answer_a"), row.get("answer_b")
    if bool(listed_answers) + bool(answer) + bool(first or second) > 1:
        raise Invalid("answers: give only one of answers, answer, or answer_a with answer_b")
    if listed_answers or answer:
        return listed_answers or [str(answer)]
    is_pair = row.get("is_pair") or first or second
    if row.get("messages") and not is_pair and row.get("is_pair") is None:
        return None
    answers = [first, second] if is_pair or answer is None else [answer]
    if None in answers:
        raise Invalid("answers: is required (or answer, or both answer_a and answer_b)")
    return [answer or "" for answer in answers]


def digest_without_text(req_id: str) -> str:
    return framed_digest("no text", req_id)[:32]


def item_without_text(req_id: str, segment: str | None, is_pair: bool, case: str | None, at: Any) -> FileItem:
    digest = digest_without_text(req_id)
    return FileItem(req_id, segment, is_pair, digest, None, case or digest[:16], at)


def clash(item: FileItem, segment: str, digest: str) -> str | None:
    """Why this cannot be the known item of that id."""
    if item.digest != digest:
        if digest == digest_without_text(item.req_id):
            return f"item_id {item.req_id!r} was imported with no text. Take that import back, and import items first."
        difference = "different content"
    elif item.segment not in {None, segment}:
        difference = f"the segment {segment!r}"
    else:
        return None
    return f"item_id {item.req_id!r} is already in use, with {difference}. Use --prefix or a new id."


class _StoredCall(NamedTuple):
    item: int
    at: Any
    candidate: str
    case: str
    metadata: str
    purpose: str


def export_items(*, as_table: bool) -> Iterator[dict[str, Any]]:
    columns = ("id", "req_id", "segment", "is_pair", "digest", "case", "content", unread_time("created_at"))
    all_calls = Call.objects.order_by("item", "id").values_list("item", unread_time("at"), *_StoredCall._fields[2:])
    for page in pages(Item.objects.values_list(*columns), "id", text="content"):
        calls = defaultdict(list)
        for call in named(_StoredCall, all_calls.filter(item__gte=page[0][0], item__lte=page[-1][0])):
            calls[call.item].append(call)
        for item in page:
            yield from _exported(item, calls[item[0]], as_table)


def _exported(item: tuple[Any, ...], calls: list[_StoredCall], as_table: bool) -> Iterator[dict[str, Any]]:
    _, req_id, segment, is_pair, digest, case, text, at = item
    row, usual_case = {"item_id": req_id, "segment": segment}, digest[:16]
    if text is None:
        row |= {"content_digest": digest, "is_pair": is_pair}
    else:
        content = orjson.loads(text)
        usual_case = default_case(content, digest)
        row |= {name: content[name] for name in CONTENT_FIELDS if name in content}
        if as_table:
            names = ANSWER_COLUMNS[1:] if is_pair else ANSWER_COLUMNS[:1]
            row |= dict(zip(names, row.pop("answers"), strict=True), is_pair=is_pair)
        if alternatives_in(content.get("expected_answer", "")) is not None:
            row["verbatim"] = True
    row["at"] = iso_time(at)
    if calls and (calls[0].candidate or calls[0].metadata):
        row |= {name: value for name, value in _exported_call(calls[0]).items() if name in {"candidate", "metadata"}}
    if case != usual_case:
        row["case"] = case
    if len(calls) == 1 and (iso_time(calls[0].at), calls[0].case, calls[0].purpose) == (row["at"], case, "import"):
        yield row
        return
    # An item with very many calls takes several rows, so that each can be read again.
    parts = in_lots(map(_exported_call, calls), lambda call: len(json_text(call)), MAX_CALL_BYTES_IN_A_ROW)
    yield row | {"all_calls": next(parts, [])}
    yield from (row | {"all_calls": part} for part in parts)


def _exported_call(stored: _StoredCall) -> dict[str, Any]:
    call = stored._asdict() | {"at": iso_time(stored.at), "metadata": orjson.loads(stored.metadata or "null")}
    return {name: call[name] for name in ExportedCall.model_fields if call[name]}
