"""The verdicts of judges that run elsewhere, and the export of all verdicts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

import orjson
from django.db.models import Case, Value, When
from pydantic import AfterValidator, BeforeValidator, Field

from eirel.db.sql import chunks
from eirel.files.cells import AmountCell, Count, Lowered, RequiredWord, RowAboutItem, ShareCell, Word, amount, nested
from eirel.files.history import news
from eirel.files.paging import iso_time, pages, unread_time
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
    item_pks = {item.pk for item in items}
    stored = _histories(ledger.items_in("judges_verdict", item_pks))
    fresh = list(zip(items, verdicts, strict=True))
    may_repeat = stored or len(item_pks) < len(rows)
    keys = [
        # Each run has a history of its own.
        (item.pk, verdict.subject.id, verdict.swapped, verdict.call_pk if row.call_run else None)
        for row, item, verdict in (zip(rows, items, verdicts, strict=True) if may_repeat else ())
    ]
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
    # By position, as this many keywords would take a twentieth of an import's time.
    return NewVerdict(
        subject_at(row.judge, row.model or row.judge, row.prompt_sha, row.eval_ver, metric, item.segment),
        row.purpose,
        row.order == "swapped",
        label,
        row.failure,
        row.score,
        row.confidence,
        row.split,
        row.calls,
        1,
        row.prompt_tokens,
        row.completion_tokens,
        row.cost_usd,
        row.latency_ms,
        row.votes,
        row.detail,
        row.raw_reply,
        row.reused,
        row.decided_by,
        None,
        storing.origin_pk,
        row.at or storing.at,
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


EXPORTED_AS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("split", "reused"), bool),
    **dict.fromkeys(("votes", "detail"), orjson.loads),
    **dict.fromkeys(("at", "call_at"), iso_time),
}


def export_verdicts() -> Iterator[dict[str, Any]]:
    fields: dict[str, Any] = {
        "item_id": "item__req_id",
        "judge": "subject__judge_id",
        **{name: f"subject__{name}" for name in ("model", "prompt_sha", "eval_ver", "metric")},
        "order": Case(When(swapped=True, then=Value("swapped")), default=Value("original")),
        **{name: Case(When(**{f"is_{name}": True}, then=Value("yes"))) for name in ("split", "reused")},
        "at": unread_time("at"),
        "call_at": unread_time("call__at"),
        "call_candidate": "call__candidate",
    }
    names = [name for name in COLUMNS if name not in MetricRow.model_fields]
    declared = metric_columns()
    # Item by item, as an import stores them.
    for page in pages(
        Verdict.objects.values_list(*(fields.get(name, name) for name in names)), "item", text="raw_reply"
    ):
        columns: dict[str, Sequence[Any]] = dict(zip(names, zip(*page, strict=True), strict=True))
        for name, read in EXPORTED_AS.items():
            columns[name] = [value and read(value) for value in columns[name]] if any(columns[name]) else ()
        for name in MetricRow.model_fields if declared else ():
            columns[name] = [declared.get(metric, {}).get(name) for metric in columns["metric"]]
        # Most columns are empty throughout.
        used = [name for name in COLUMNS if name == "label" or _has_a_value(columns.get(name, ()))]
        for values in zip(*map(columns.__getitem__, used), strict=True):
            cells = zip(used, values)  # noqa: B905
            yield {name: value for name, value in cells if (value is not None and value != "") or name == "label"}


def _has_a_value(column: Sequence[Any]) -> bool:
    return any(column) or 0 in column
