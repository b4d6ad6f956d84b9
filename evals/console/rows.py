"""Each subject's reading, with its label progress and its next step."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from annotation.labels.pools import pool_id_of
from annotation.models import Entry, Gold, Pool
from annotation.queue.progress import PoolProgress, progress_of
from evals.console.steps import SUPERSEDED, Reading, Step, Urgency, next_step
from evals.models import Event
from evals.validation import readings
from evals.validation.promotion import Kind, State
from judges.models import Subject

TONES = {
    "demoted": "bad",
    "refused": "warn",
    "new version": "busy",
    "not validated": "plain",
    "provisional": "good",
    "certified": "good solid",
}
# Falling short of these says nothing about the judge.
COUNTING_FLOORS = {"JudgeValidationMinN", "IAAOverlapMinN", "SwapSetMinPairs"}


@dataclass(frozen=True, slots=True)
class Row:
    reading: Reading
    progress: PoolProgress
    status: str
    step: Step

    @property
    def subject(self) -> dict[str, str]:
        return self.reading["subject"]

    @property
    def tone(self) -> str:
        return TONES[self.status]

    @property
    def is_promoted(self) -> bool:
        return self.reading["state"] == State.PROMOTED

    @property
    def needs_attention(self) -> bool:
        return self.step.urgency < Urgency.OPTIONAL


def subject_rows(only: Subject | None = None) -> tuple[list[Row], str]:
    """The most urgent first, and a warning if any standing record is damaged."""
    document = readings.collection(only.id if only else None)
    pools = {(each.metric, each.segment): each for each in progress_of(pool_id=pool_id_of(only) if only else None)}
    demotions = (only.events if only else Event.objects).filter(kind=Kind.DEMOTED)
    once_demoted = set(demotions.values_list("subject", flat=True))
    superseded, with_unlabelled, rows = _superseded(only), _pools_with_unlabelled_items(only), []
    for reading in document["subjects"]:
        subject = reading["subject"]
        progress, status = pools[subject["metric"], subject["segment"]], _status(reading, subject["id"] in once_demoted)
        step = next_step(
            reading, progress, is_demoted=status == "demoted", has_unlabelled=progress.pool_id in with_unlabelled
        )
        rows.append(Row(reading, progress, status, SUPERSEDED if subject["id"] in superseded else step))
    rows.sort(key=lambda row: (row.step.urgency, row.step.effort))
    return rows, document.get("validation_state_detail", "")


def _superseded(only: Subject | None) -> set[str]:
    """A version that was demoted and then replaced must not stay the next step for ever."""
    versions = Subject.objects.filter(**{name: OuterRef(name) for name in ("judge_id", "metric", "segment")})
    successors = versions.filter(first_seen__gt=OuterRef("first_seen"), standing__state=State.PROMOTED)
    subjects = Subject.objects.filter(id=only.id) if only else Subject.objects.all()
    return set(subjects.filter(Exists(successors), assurance="").values_list("id", flat=True))


def _pools_with_unlabelled_items(only: Subject | None) -> set[int]:
    sampled = Gold.objects.filter(item=OuterRef("item"), pool=OuterRef("pool"), is_sampled=True, voters__gt=0)
    waiting = Entry.objects.filter(~Exists(sampled), pool=OuterRef("pk"))
    pools = Pool.objects.filter(id=pool_id_of(only)) if only else Pool.objects.all()
    # Selected rather than filtered on, so that PostgreSQL stops at each pool's first such item.
    return {pool for pool, has_one in pools.values_list("id", Exists(waiting)) if has_one}


def _status(reading: Reading, was_demoted: bool) -> str:
    if reading["state"] == State.PROMOTED:
        return reading["assurance"] or "provisional"
    if was_demoted:
        return "demoted"
    if any(refusal["floor"] not in COUNTING_FLOORS for refusal in reading["refusals"]):
        return "refused"
    return "new version" if reading["state"] == State.VERSION_CHANGED else "not validated"
