"""Labels that may have shaped a version cannot certify it. This keeps track of which those are."""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

import orjson
from django.db import transaction
from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from annotation.models import Label, Pool
from eirel.db.sql import take_turns
from eirel.values.formats import json_text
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
    newest = Label.objects.aggregate(last=Max("id", default=0))["last"]
    for part in parts:
        where = {"metric": pool.metric, "segment": pool.segment, "part": part}
        seen = Viewing.objects.filter(**where).aggregate(last=Max("last_label", default=0))["last"]
        if cases := labelled_cases(labels_in(pool).filter(id__gt=seen, id__lte=newest), part):
            Viewing.objects.create(**where, cases=json_text(cases), last_label=newest, at=timezone.now(), actor=actor)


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


def doubtful_cases(subject: Subject) -> set[str]:
    """A new judge that names no prompt may be only a new model, or a prompt that was tuned on these cases."""
    first_seen = None if subject.prompt_sha else prompt_first_seen("", subject.judge_id)
    return cases_seen(subject.metric, first_seen) if first_seen else set()


def cases_seen(metric: str, until: datetime) -> set[str]:
    """The cases that are spent for a prompt first seen at this time: in every segment, since it serves them all."""
    earlier = Viewing.objects.filter(metric=metric, at__lte=until).values_list("cases", flat=True)
    return {case for cases in earlier for case in orjson.loads(cases)}


def count_attempt(pool: Pool, name: str) -> int:
    """Notes that a version is measured on this pool's labels, and returns its place among those that were."""
    attempt = pool.attempts.filter(name=name).first()
    if attempt is None:
        with transaction.atomic():
            take_turns("attempts")
            attempt, _ = Attempt.objects.get_or_create(pool=pool, name=name)
    return pool.attempts.filter(id__lte=attempt.id).count()


def labels_in(pool: Pool) -> QuerySet[Label]:
    return Label.objects.filter(metric=pool.metric, item__segment=pool.segment)


def labelled_cases(labels: QuerySet[Label], part: Part) -> list[str]:
    return sorted(case for case in set(labels.values_list("item__case", flat=True)) if part_of(case) == part)
