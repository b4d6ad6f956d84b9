"""A subject's timeline and the records of its runs, a page at a time."""

from typing import Literal, cast

from eirel.values.documents import Document, Timestamp
from eirel.values.formats import rfc3339
from evals.models import Event
from evals.validation import registry
from evals.validation.promotion import Kind
from evals.validation.records import RunRecord, SubjectRef, read_record, subject_ref, version_of, without_figures
from judges.models import Subject

PAGE = 100
MAX_PAGE = 1000

Cause = Literal["refused", "judge_drift", "fresh_labels"]


class Dated(Document):
    at: Timestamp
    version: str
    detail: str


class TimelineEntry(Dated):
    kind: Kind


class Demotion(Dated):
    cause: Cause


class History(Document):
    """Each list holds its newest `limit` entries after skipping `offset`."""

    subject: SubjectRef
    timeline: list[TimelineEntry]
    """Oldest first."""
    records: list[RunRecord]
    """Newest first."""
    demotions: list[Demotion]
    """Oldest first."""
    next_offset: int | None
    """Null when nothing is older."""


def history(subject: Subject, limit: int = PAGE, offset: int = 0, *, is_blind: bool = False) -> History:
    # One more than the page shows whether another follows.
    page, events = slice(offset, offset + limit + 1), subject.events.order_by("-id")
    timeline, demotions = list(events[page]), list(events.filter(kind=Kind.DEMOTED)[page])
    stored = list(subject.runs.order_by("-id").values_list("record", flat=True)[page])
    if not offset and not Subject.objects.filter(id=subject.id, standing__isnull=False).exists():
        timeline = registry.first_standings([subject])[1]
    records = [record for record in map(read_record, stored[:limit]) if record]
    if is_blind:
        records = list(map(without_figures, records))
        for event in timeline + demotions:
            event.detail = ""
    version = version_of(subject)
    return {
        "subject": subject_ref(subject),
        "timeline": [
            {"at": rfc3339(event.at), "kind": Kind(event.kind), "version": version, "detail": event.detail}
            for event in reversed(timeline[:limit])
        ],
        "records": records,
        "demotions": [demotion_of(event) for event in reversed(demotions[:limit])],
        "next_offset": offset + limit if max(len(stored), len(timeline)) > limit else None,
    }


def demotion_of(event: Event) -> Demotion:
    version = version_of(event.subject)
    return {"at": rfc3339(event.at), "version": version, "cause": cast(Cause, event.cause), "detail": event.detail}
