"""Labels that may have shaped a version cannot certify it. This keeps track of which those are."""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from django.db import transaction
from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from annotation.models import Label, Pool
from eirel.db.sql import take_turns
from evals.models import Attempt, Viewing
from judges.definitions.catalogue import prompt_first_seen, version_of
from judges.models import Subject

CASES_PER_OPEN_CASE = 3


class Part(StrEnum):
    OPEN = "open"
    SEALED = "sealed"


def part_of(case: str) -> Part:
    """It depends on nothing but the case's name, so it is the same for ever and on every machine."""
    draw = int.from_bytes(hashlib.sha256(b"part:" + case.encode()).digest()[:8])
    return Part.SEALED if draw % CASES_PER_OPEN_CASE else Part.OPEN


def record_viewing(pool: Pool, parts: Iterable[Part], actor: str) -> None:
    """Call it before a person or a model is shown these parts' labels beside verdicts."""
    last_label = Label.objects.aggregate(last=Max("id", default=0))["last"]
    for part in parts:
        if last_label and not pool.viewings.filter(part=part, case="", last_label__gte=last_label).exists():
            Viewing.objects.create(pool=pool, part=part, last_label=last_label, at=timezone.now(), actor=actor)


def shaped_at(subject: Subject) -> datetime | None:
    """When its prompt was first seen, with any model. None for one of ours, which nobody's labels have shaped."""
    version = version_of(subject)
    if version.is_as_shipped:
        return None
    if version.is_outside and not version.score_maps:
        # Files often name a judge after its model, and a new model spends nothing.
        return Subject.objects.filter(prompt_sha=subject.prompt_sha).aggregate(at=Min("first_seen"))["at"]
    return prompt_first_seen(subject.prompt_sha, subject.judge_id)


def spent_cases(subject: Subject) -> set[str]:
    """Those whose labels may have shaped this version."""
    shaped = shaped_at(subject)
    examples = {example.case for example in version_of(subject).examples}
    return examples | cases_seen(subject.metric, shaped) if shaped else set()


def cases_seen(metric: str, until: datetime) -> set[str]:
    """The cases that are spent for a prompt first seen at this time: in every segment, since it serves them all."""
    earlier = Viewing.objects.filter(pool__metric=metric, at__lte=until)
    spent = set(earlier.exclude(case="").values_list("case", flat=True))
    widest = earlier.filter(case="").values_list("pool__segment", "part").annotate(Max("last_label"))
    for segment, part, last_label in widest:
        cases = labels_in(metric, segment).filter(id__lte=last_label).values_list("item__case", flat=True)
        spent.update(case for case in set(cases) if part_of(case) == part)
    return spent


def count_attempt(pool: Pool, name: str) -> int:
    """Notes that a version is measured on this pool's labels, and returns its place among those that were."""
    attempt = pool.attempts.filter(name=name).first()
    if attempt is None:
        with transaction.atomic():
            take_turns("attempts")
            attempt, _ = Attempt.objects.get_or_create(pool=pool, name=name)
    return pool.attempts.filter(id__lte=attempt.id).count()


def labels_in(metric: str, segment: str) -> QuerySet[Label]:
    return Label.objects.filter(metric=metric, item__segment=segment)
