"""The verdicts of judges that run elsewhere, and the export of all verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

import orjson
from django.db.models import F
from pydantic import AfterValidator, BeforeValidator, Field

from eirel.db.sql import chunks
from eirel.files.cells import AmountCell, Count, Lowered, RequiredWord, RowAboutItem, ShareCell, Word, amount, nested
from eirel.files.history import news
from eirel.files.paging import streamed
from eirel.values.inputs import Instant, storable, without_nul
from eirel.values.problems import Invalid
from judges import ledger
from judges.definitions.scales import SKIPPED, WITHDRAWN
from judges.definitions.subjects import subject_at
from judges.files.calls import StoredCalls
from judges.files.metrics import MetricRow, metric_columns
from judges.files.opinions import OpinionKind, Storing
from judges.ledger.records import NewVerdict
from judges.models import Purpose, Verdict

COLUMNS = [
    *("item_id", "judge", "model", "prompt_sha", "eval_ver", "metric", "order", "label"),
    *("confidence", "score", "cost_usd", "calls", "prompt_tokens", "completion_tokens", "latency_ms"),
    *("purpose", "failure", "split", "votes", "detail", "raw_reply", "metric_labels", "at"),
    *("call_at", "call_candidate", "reused", "decided_by", *list(MetricRow.model_fields)[1:]),
]


def json_cell(value: Any) -> Any:
    try:
        orjson.dumps(value := nested(value))
    except TypeError:
        raise ValueError("is not JSON that can be stored") from None
    return value


ModelName = Annotated[str, Field(max_length=1100), AfterValidator(without_nul), AfterValidator(str.strip)]


class VerdictRow(RowAboutItem):
    TEXTS = frozenset({"raw_reply"})
    NAMES = frozenset({"item_id", "label", "judge", "model", "prompt_sha", "eval_ver", "call_candidate"})

    label: Annotated[Word, Field(description="Empty is an abstention. Always in the original order's terms.")] = ""
    judge: RequiredWord
    model: ModelName = ""
    prompt_sha: Word = ""
    eval_ver: Word = ""
    order: Annotated[Literal["original", "swapped"], Lowered] = "original"
    confidence: ShareCell | None = None
    score: Annotated[float, BeforeValidator(amount)] | None = None
    cost_usd: AmountCell | None = None
    # An export adds the rest.
    calls: Count = 1
    prompt_tokens: Count = 0
    completion_tokens: Count = 0
    latency_ms: Count | None = None
    purpose: Annotated[Purpose, Lowered, AfterValidator(str)] = Purpose.IMPORT.value  # type: ignore[assignment]
    failure: Annotated[str, Field(pattern=r"^[a-z_]{1,20}$")] = ""
    split: Annotated[bool, Lowered] = False
    votes: Annotated[list[dict[str, Any]], BeforeValidator(json_cell)] | None = None
    detail: Annotated[dict[str, Any], BeforeValidator(json_cell)] | None = None
    raw_reply: Annotated[str, AfterValidator(storable)] = ""
    reused: Annotated[bool, Lowered] = False
    decided_by: ModelName = ""
    call_at: Annotated[Instant | None, Field(description="With these, it is about one call, and not all.")] = None
    call_candidate: Word | None = None
    call_run: Word | None = None

    @classmethod
    def read(cls, data: Any) -> "VerdictRow":
        if isinstance(data, dict) and "label" not in data:
            raise Invalid(LABEL_IS_REQUIRED)
        return super().read(data)


# Without this, a misspelt key would turn every verdict into an abstention.
LABEL_IS_REQUIRED = "label: is required (empty or null for an abstention)"


def check_verdict(row: VerdictRow, is_pair: bool) -> None:
    if row.label and row.failure:
        raise Invalid("failure: a row with a failure cannot have a label")
    if row.order == "swapped" and not is_pair:
        raise Invalid("order: only an item with two answers can be swapped")


def check_word(label: str) -> None:
    if label in {WITHDRAWN, SKIPPED}:
        raise Invalid(f"label: {label} is only for people's labels")


def add_verdicts(rows: Sequence[VerdictRow], storing: Storing) -> int:
    items = [storing.items[row.item_id] for row in rows]
    verdicts = [_verdict(row, item, storing) for row, item in zip(rows, items, strict=True)]
    _link_calls(rows, items, verdicts)
    keys = [
        # Each run has a history of its own.
        (item.pk, verdict.subject.id, verdict.swapped, verdict.call_pk if row.call_run else None)
        for row, item, verdict in zip(rows, items, verdicts, strict=True)
    ]
    stored = _histories(ledger.items_in("judges_verdict", {item.pk for item in items}))
    fresh = list(zip(items, verdicts, strict=True))
    if stored or len(set(keys)) < len(keys):
        incoming = defaultdict(list)
        for index, key in enumerate(keys):
            incoming[key].append(index)
        times: dict[int, datetime] = {}
        for key, indexes in incoming.items():
            values = [(rows[n].at, (verdicts[n].label, verdicts[n].confidence, verdicts[n].score)) for n in indexes]
            times |= {indexes[place]: at for place, at in news(stored.get(key, ()), values)}
        for index, at in times.items():
            verdicts[index].at = at
        fresh = [fresh[index] for index in sorted(times)]
    ledger.store_verdicts(fresh)
    return len(fresh)


def _histories(item_pks: set[int]) -> dict[Any, list[Any]]:
    stored = defaultdict(list)
    for pks in chunks(item_pks):
        earlier = Verdict.objects.filter(item__in=pks).order_by("at", "id")
        for *key, call, at, label, confidence, score in earlier.values_list(
            "item", "subject", "swapped", "call", "at", "label", "confidence", "score"
        ):
            for link in {None, call}:
                stored[*key, link].append((at, (label, confidence, score)))
    return stored


def _link_calls(rows: Sequence[VerdictRow], items: list[ledger.StoredItem], verdicts: list[NewVerdict]) -> None:
    if linked := [index for index, row in enumerate(rows) if row.call_at or row.call_run]:
        calls, last = StoredCalls({items[index].pk for index in linked}), dict[Any, int | None]()
        for index in linked:
            row, verdict, pk = rows[index], verdicts[index], items[index].pk
            marks, taker = (row.call_at, row.call_candidate, None, row.call_run), (verdict.subject.id, verdict.swapped)
            verdict.call_pk = last[pk, marks] = calls.take(pk, marks, taker) or last.get((pk, marks))


def _verdict(row: VerdictRow, item: ledger.StoredItem, storing: Storing) -> NewVerdict:
    metric, label = storing.declarations.read(row.metric or "", item.is_pair, row.label)
    return NewVerdict(
        subject_at(row.judge, row.model or row.judge, row.prompt_sha, row.eval_ver, metric, item.segment),
        row.purpose,
        row.order == "swapped",
        label,
        row.failure,
        row.score,
        row.confidence,
        is_split=row.split,
        calls=row.calls,
        prompt_tokens=row.prompt_tokens,
        completion_tokens=row.completion_tokens,
        cost_usd=row.cost_usd,
        latency_ms=row.latency_ms,
        votes=row.votes,
        detail=row.detail,
        raw_reply=row.raw_reply,
        is_reused=row.reused,
        decided_by=row.decided_by,
        origin_pk=storing.origin_pk,
        at=row.at or storing.at,
    )


VERDICTS = OpinionKind(
    "verdict",
    "judge",
    VerdictRow,
    ("model", "prompt_sha", "eval_ver", "order", "call_at", "call_candidate", "call_run"),
    check_verdict,
    frozenset({"failure", "order"}),
    add_verdicts,
)


def export_verdicts() -> Iterator[dict[str, Any]]:
    named = {
        "req_id": F("item__req_id"),
        "judge": F("subject__judge_id"),
        **{name: F(f"subject__{name}") for name in ("model", "prompt_sha", "eval_ver", "metric")},
        **{f"call_{name}": F(f"call__{name}") for name in ("at", "candidate")},
    }
    declared = metric_columns()
    # Item by item, as an import stores them.
    for verdict in streamed(Verdict.objects.annotate(**named).values(), "item", text="raw_reply"):
        verdict |= {
            "item_id": verdict["req_id"],
            "order": "swapped" if verdict["swapped"] else "original",
            "split": verdict["is_split"] or None,
            "reused": verdict["is_reused"] or None,
            "votes": orjson.loads(verdict["votes"] or "null"),
            "detail": orjson.loads(verdict["detail"] or "null"),
            "at": verdict["at"].isoformat(),
            "call_at": verdict["call_at"] and verdict["call_at"].isoformat(),
            **declared.get(verdict["metric"], {}),
        }
        yield {name: verdict[name] for name in COLUMNS if verdict.get(name) not in (None, "") or name == "label"}
