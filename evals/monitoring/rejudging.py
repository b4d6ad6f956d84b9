"""Finds the subjects that can be asked again from here, and makes their jobs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eirel.db.sql import chunks
from judges.definitions.choices import behind_subjects_in_use
from judges.definitions.versions import JudgeVersion
from judges.grading.background import job_for
from judges.grading.jobs import Job
from judges.models import Item, Subject


@dataclass(frozen=True)
class Rejudger:
    subject: Subject
    version: JudgeVersion

    def jobs(self, item_pks: Iterable[int], purpose: str, *, swapped: bool = False) -> Iterator[Job]:
        for chunk in chunks(item_pks, 64):
            items = Item.objects.in_bulk(chunk)
            for item in filter(None, map(items.get, chunk)):
                job = job_for(item, self.version, purpose, swapped=swapped)
                if job and self.subject.metric in job.subjects:
                    yield job


def rejudgers(subjects: Iterable[Subject]) -> list[Rejudger]:
    """Leaves out judges that run elsewhere, and versions that are not in use."""
    listed = list(subjects)
    versions = behind_subjects_in_use(listed) if listed else {}
    return [Rejudger(each, version) for each in listed if (version := versions.get(each.id)) and not version.is_outside]
