"""Items and verdicts on their way to the ledger."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

import orjson

from judges.definitions.content import Content, default_case
from judges.definitions.subjects import SubjectKey, framed_digest

DEFAULT_SEGMENT = "default"
# The judge was asked and had no answer. Every other failure is an outage, and says nothing about it.
ABSTENTIONS = frozenset(
    {"", "no_reference", "unreadable", "cut_off", "declined", "moderated", "too_long", "prompt_cut", "item_rejected"}
)


def now() -> datetime:
    return datetime.now(UTC)


def canonical(content: Content) -> tuple[str, str]:
    """Its digest, and the JSON that is stored."""
    text = orjson.dumps(content, option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(text).hexdigest()[:32], text.decode()


def derived_id(role: str, segment: str, digest: str) -> str:
    return f"ej_{framed_digest(role, segment, digest)[:26]}"


@dataclass(slots=True)
class NewItem:
    req_id: str
    segment: str
    is_pair: bool
    digest: str
    content: str | None
    case: str
    at: datetime = field(default_factory=now)

    @classmethod
    def of(cls, content: Content, role: str, segment: str, req_id: str | None = None, case: str = "") -> Self:
        digest, text = canonical(content)
        req_id = req_id or derived_id(role, segment, digest)
        return cls(req_id, segment, len(content["answers"]) == 2, digest, text, case or default_case(content, digest))


@dataclass(slots=True)
class NewCall:
    purpose: str
    case: str
    candidate: str = ""
    # As JSON.
    metadata: str = ""
    at: datetime = field(default_factory=now)
    origin_pk: int | None = None


@dataclass(slots=True)
class NewVerdict:
    subject: SubjectKey
    purpose: str
    swapped: bool = False
    label: str = ""
    failure: str = ""
    score: float | None = None
    confidence: float | None = None
    # Split panels and flipped swaps.
    is_split: bool = False
    calls: int = 0
    # One call can score several metrics; each of its verdicts then bears this part of it.
    share: float = 1
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None
    latency_ms: int | None = None
    votes: list[dict[str, Any]] | None = None
    detail: dict[str, Any] | None = None
    raw_reply: str = ""
    is_reused: bool = False
    decided_by: str = ""
    # The ledger fills it in when it stores the verdict with its call.
    call_pk: int | None = None
    origin_pk: int | None = None
    at: datetime = field(default_factory=now)

    @property
    def is_outage(self) -> bool:
        return self.failure not in ABSTENTIONS

    @property
    def is_evidence(self) -> bool:
        return self.purpose != "anchor" and self.failure in ABSTENTIONS


@dataclass(slots=True)
class Record:
    item: NewItem
    verdicts: list[NewVerdict]
    # None if the item is judged again, or its calls are already stored.
    call: NewCall | None = None


@dataclass(frozen=True, slots=True)
class Trust:
    """What the registry says of a subject, as far as a response needs it."""

    assurance: str = ""
    accept_threshold: float | None = None
