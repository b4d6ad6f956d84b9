"""Pools' ids and random keys, and the revisions that tell readers what to look at again."""

import random
from collections.abc import Iterable
from functools import lru_cache

from django.db.models import F

from annotation.models import Membership, Pool
from eirel.db.sql import chunks, insert
from judges.definitions.subjects import SubjectKey, framed_digest
from judges.models import Subject

DRAW_BITS = 31


def new_draw() -> int:
    return random.getrandbits(DRAW_BITS)


@lru_cache(maxsize=4096)
def pool_id(metric: str, segment: str) -> int:
    """Derived rather than assigned, so that a writer needs no look-up."""
    return int(framed_digest(metric, segment)[:15], 16)


def pool_id_of(subject: Subject | SubjectKey) -> int:
    return pool_id(subject.metric, subject.segment)


def ensure_pools(pools: Iterable[tuple[str, str]]) -> None:
    rows = sorted((pool_id(metric, segment), metric, segment) for metric, segment in set(pools))
    insert("annotation_pool", "id, metric, segment", rows, "ON CONFLICT DO NOTHING")


class Revisions:
    def __init__(self) -> None:
        self.relabelled_pools: set[int] = set()
        self.subjects_with_new_evidence: set[SubjectKey] = set()

    def write(self) -> None:
        for pools in chunks(self.relabelled_pools):
            Pool.objects.filter(id__in=pools).update(label_revision=F("label_revision") + 1)
        for subjects in chunks(self.subjects_with_new_evidence):
            Pool.objects.filter(id__in=set(map(pool_id_of, subjects))).update(
                verdict_revision=F("verdict_revision") + 1
            )
            Membership.objects.filter(subject__in=[subject.id for subject in subjects]).update(
                revision=F("revision") + 1
            )
