"""The verdicts of judges that run elsewhere, and the export of all verdicts."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
from django.db.models import F
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from eirel.files.cells import AmountCell, Count, Lowered, RequiredWord, RowAboutItem, ShareCell, Word
from eirel.files.columns import Columns
from eirel.files.history import news
from eirel.files.paging import streamed
from eirel.files.reading import Cell
from eirel.files.staging import Imported, Reject, Report, unreported
from eirel.values.inputs import storable, without_nul
from eirel.values.problems import Invalid
from judges import ledger
from judges.definitions.declarations import Declarations, declared_labels
from judges.definitions.scales import default_metric
from judges.definitions.subjects import subject_at
from judges.files.attachments import import_attachments, known_item
from judges.ledger.records import NewVerdict
from judges.models import Purpose, Verdict

HEADER = [("item_id", "req_id"), ("judge",), ("label",)]
COPIED = ["confidence", "score", "cost_usd", "calls", "prompt_tokens", "completion_tokens", "latency_ms"]
COLUMNS = [
    *("item_id", "judge", "model", "prompt_sha", "eval_ver", "metric", "order", "label"),
    *COPIED,
    *("purpose", "failure", "split", "votes", "detail", "raw_reply", "metric_labels", "at"),
]
READ_COLUMNS = Columns(
    known={*COLUMNS, "req_id"},
    typed={*COPIED, "metric", "order", "purpose", "split", "votes", "detail", "metric_labels", "at"},
    mistaken={
        "order": ("swapped", "swap"),
        "model": ("judge_model",),
        "cost_usd": ("cost",),
        **dict.fromkeys(("metric", "confidence", "prompt_sha", "eval_ver"), ()),
    },
)


def json_cell(value: Any) -> Any:
    try:
        value = json.loads(value) if isinstance(value, Cell) else value
        orjson.dumps(value)
    except (RecursionError, TypeError, ValueError):
        raise ValueError("is not JSON that can be stored") from None
    return value


class VerdictRow(RowAboutItem):
    KEEP_BLANK = frozenset({"raw_reply"})

    label: Annotated[Word, Field(description="Empty is an abstention. Always in the original order's terms.")] = ""
    judge: RequiredWord
    model: Annotated[str, Field(max_length=1100), AfterValidator(without_nul), AfterValidator(str.strip)] = ""
    prompt_sha: Word = ""
    eval_ver: Word = ""
    order: Annotated[Literal["original", "swapped"], Lowered] = "original"
    confidence: ShareCell | None = None
    score: ShareCell | None = None
    cost_usd: AmountCell | None = None
    # An export adds the rest.
    calls: Count = 1
    prompt_tokens: Count = 0
    completion_tokens: Count = 0
    latency_ms: Count | None = None
    purpose: Annotated[Purpose, Lowered] = Purpose.IMPORT
    failure: Annotated[str, Field(pattern=r"^[a-z_]{1,20}$")] = ""
    split: Annotated[bool, Lowered] = False
    votes: Annotated[list[dict[str, Any]], BeforeValidator(json_cell)] | None = None
    detail: Annotated[dict[str, Any], BeforeValidator(json_cell)] | None = None
    raw_reply: Annotated[str, AfterValidator(storable)] = ""

    @classmethod
    def read(cls, data: Any) -> "VerdictRow":
        # Without this, a misspelt key would turn every verdict into an abstention.
        if isinstance(data, dict) and "label" not in data:
            raise Invalid("label: is required (empty or null for an abstention)")
        return super().read(data)

    @model_validator(mode="after")
    def failure_has_no_label(self) -> "VerdictRow":
        if self.label and self.failure:
            raise ValueError("a row with a failure cannot have a label")
        return self


def import_verdicts(path: Path, metric: str | None = None, prefix: str = "", report: Report = unreported) -> Imported:
    return import_attachments(
        path, HEADER, READ_COLUMNS, VerdictRow, add_verdicts, metric=metric, prefix=prefix, report=report
    )


def add_verdicts(rows: list[tuple[int, VerdictRow]], declarations: Declarations, reject: Reject) -> int:
    """Returns how many were news. Runs inside the caller's transaction."""
    items = ledger.find_items((row.item_id for _, row in rows), lock=True)
    in_file_order = []
    incoming: dict[tuple[ledger.StoredItem, str, bool], list[tuple[datetime | None, NewVerdict]]] = defaultdict(list)
    for place, row in rows:
        try:
            item = known_item(items, row.item_id)
            verdict = _verdict(row, item, declarations)
            incoming[item, verdict.subject.id, verdict.swapped].append((row.at, verdict))
            in_file_order.append((item, verdict))
        except Invalid as fault:
            reject(place, fault.detail)
    stored = defaultdict(list)
    earlier = Verdict.objects.filter(item__in=[item.pk for item in items.values()]).order_by("at", "id")
    for item_pk, subject, swapped, at, *value in earlier.values_list(
        "item", "subject", "swapped", "at", "label", "confidence", "score"
    ):
        stored[item_pk, subject, swapped].append((at, tuple(value)))
    fresh = set()
    for (item, subject, swapped), history in incoming.items():
        values = [(at, (verdict.label, verdict.confidence, verdict.score)) for at, verdict in history]
        for index, at in news(stored[item.pk, subject, swapped], values):
            history[index][1].at = at
            fresh.add(id(history[index][1]))
    ledger.store_verdicts([(item, verdict) for item, verdict in in_file_order if id(verdict) in fresh])
    return len(fresh)


def _verdict(row: VerdictRow, item: ledger.StoredItem, declarations: Declarations) -> NewVerdict:
    scale = declarations.scale(row.metric or default_metric(item.is_pair), item.is_pair)
    if row.order == "swapped" and not item.is_pair:
        raise Invalid("order: only an item with two answers can be swapped")
    return NewVerdict(
        subject_at(row.judge, row.model or row.judge, row.prompt_sha, row.eval_ver, scale.metric, item.segment),
        row.purpose,
        row.order == "swapped",
        row.label and scale.read(row.label),
        row.failure,
        is_split=row.split,
        votes=row.votes,
        detail=row.detail,
        raw_reply=row.raw_reply,
        **{name: getattr(row, name) for name in COPIED},
    )


def export_verdicts() -> Iterator[dict[str, Any]]:
    named = {
        "req_id": F("item__req_id"),
        "judge": F("subject__judge_id"),
        **{name: F(f"subject__{name}") for name in ("model", "prompt_sha", "eval_ver", "metric")},
    }
    declared = declared_labels()
    # Item by item, as an import stores them.
    for verdict in streamed(Verdict.objects.annotate(**named).values(), "item", text="raw_reply"):
        verdict |= {
            "item_id": verdict["req_id"],
            "order": "swapped" if verdict["swapped"] else "original",
            "split": verdict["is_split"] or None,
            "votes": orjson.loads(verdict["votes"] or "null"),
            "detail": orjson.loads(verdict["detail"] or "null"),
            "metric_labels": declared.get(verdict["metric"]),
            "at": verdict["at"].isoformat(),
        }
        yield {name: verdict[name] for name in COLUMNS if verdict[name] not in (None, "") or name == "label"}
