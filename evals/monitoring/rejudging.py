"""Finds the subjects that this configuration can ask again, and makes their jobs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eirel.db.sql import chunks
from judges.definitions.kinds import JudgeKind
from judges.definitions.rubrics import kinds_by_judge_id
from judges.definitions.versions import MAX_PANEL, subject_key, voters
from judges.grading.background import job_for
from judges.grading.jobs import Job
from judges.models import Item, Subject


@dataclass(frozen=True)
class Rejudger:
    subject: Subject
    role: JudgeKind
    models: tuple[str, ...]

    def jobs(self, item_pks: Iterable[int], purpose: str, *, swapped: bool = False) -> Iterator[Job]:
        for chunk in chunks(item_pks, 64):
            items = Item.objects.in_bulk(chunk)
            for item in filter(None, map(items.get, chunk)):
                job = job_for(item, self.role, self.models, purpose, swapped=swapped)
                if job and self.subject.metric in job.subjects:
                    yield job


def rejudgers(subjects: Iterable[Subject]) -> list[Rejudger]:
    """Leaves out judges that run elsewhere, and versions that are no longer configured."""
    roles = kinds_by_judge_id()
    # One line-up for each distinct subject that a panel's size can give.
    line_ups = [
        voters(1),
        *(models for size in range(2, MAX_PANEL + 1) if (models := voters(size)) != voters(1) * size),
    ]
    found = []
    for subject in subjects:
        if role := roles.get(subject.judge_id):
            for models in line_ups:
                if subject_key(role, models, subject.metric, subject.segment).id == subject.id:
                    found.append(Rejudger(subject, role, models))
                    break
    return found
