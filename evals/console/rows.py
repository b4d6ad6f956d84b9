"""Each subject's reading, with its label progress and its next step."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from annotation.labels.pools import pool_id_of
from annotation.models import Entry, Gold, Pool
from annotation.queue.progress import PoolProgress, progress_of
from evals.console.steps import COUNTING_FLOORS, NOT_IN_USE, UNTRIED_IN_USE, Step, Urgency, next_step
from evals.validation import readings
from evals.validation.promotion import State
from evals.validation.readings import Reading
from evals.validation.records import SubjectRef
from judges.definitions.choices import behind_subjects_in_use
from judges.models import Subject

TONES = {
    "demoted": "bad",
    "refused": "warn",
    "new version": "busy",
    "not validated": "plain",
    "provisional": "good",
    "certified": "good solid",
}


@dataclass(frozen=True, slots=True)
class Row:
    reading: Reading
    progress: PoolProgress
    status: str
    step: Step
    is_in_use: bool

    @property
    def subject(self) -> SubjectRef:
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
    subjects = Subject.objects.filter(judge_id=only.judge_id) if only else Subject.objects.all()
    in_use, rows = behind_subjects_in_use(subjects), []
    # Only these can be sent to an empty queue. In a pool that has many labels, looking would read them all.
    with_unlabelled = _with_unlabelled_items([pool.pool_id for pool in pools.values() if pool.labels_short])
    tried = {version.judge_id for version in in_use.values()}
    for reading in document["subjects"]:
        subject = reading["subject"]
        progress = pools[subject["metric"], subject["segment"]]
        if subject["id"] in in_use:
            step = next_step(reading, progress, has_unlabelled=progress.pool_id in with_unlabelled)
        else:
            step = NOT_IN_USE if subject["judge_id"] in tried else UNTRIED_IN_USE
        rows.append(Row(reading, progress, _status(reading), step, subject["id"] in in_use))
    rows.sort(key=lambda row: (row.step.urgency, row.step.effort))
    return rows, document.get("validation_state_detail", "")


def _with_unlabelled_items(pool_ids: list[int]) -> set[int]:
    sampled = Gold.objects.filter(item=OuterRef("item"), pool=OuterRef("pool"), is_sampled=True, voters__gt=0)
    waiting = Entry.objects.filter(~Exists(sampled), pool=OuterRef("pk"))
    pools = Pool.objects.filter(id__in=pool_ids)
    # Selected rather than filtered on, so that PostgreSQL stops at each pool's first such item.
    return {pool for pool, has_one in pools.values_list("id", Exists(waiting)) if has_one}


def _status(reading: Reading) -> str:
    if reading["state"] == State.PROMOTED:
        return reading["assurance"] or "provisional"
    if reading["demotion"]:
        return "demoted"
    if any(refusal["floor"] not in COUNTING_FLOORS for refusal in reading["refusals"]):
        return "refused"
    return "new version" if reading["state"] == State.VERSION_CHANGED else "not validated"
