"""The only writer of a subject's standing. Each change is one transaction with its record."""

import logging
from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.labels.pools import pool_id_of
from eirel.db.sql import take_turns
from eirel.values.formats import json_text
from evals.models import Event, Run, Standing
from evals.validation import outbox
from evals.validation.promotion import Before, Happening, Kind, State, transition
from evals.validation.records import Record
from judges.models import Subject

logger = logging.getLogger(__name__)

PROMOTIONS = [Kind.PROMOTED, Kind.REPROMOTED]


def versions_of(subject: Subject) -> QuerySet[Subject]:
    return Subject.objects.filter(judge_id=subject.judge_id, membership__pool=pool_id_of(subject))


def observe_new_subjects() -> None:
    """The ledger makes subjects, and knows nothing of the registry."""
    unseen = Subject.objects.filter(standing=None)
    if not unseen.exists():
        return
    with transaction.atomic():
        take_turns("registry")
        promoted = set(
            Standing.objects.filter(state=State.PROMOTED).values_list("subject__judge_id", "subject__membership__pool")
        )
        standings, events = [], []
        for subject in unseen:
            before = Before(any_version_is_promoted=(subject.judge_id, pool_id_of(subject)) in promoted)
            state, kind = transition(before, Happening.FIRST_SEEN)
            standings.append(Standing(subject=subject, state=state))
            if kind:
                detail = "Another version of this judge is promoted. This one must earn its own promotion."
                events.append(Event(subject=subject, at=timezone.now(), kind=kind, detail=detail))
        Standing.objects.bulk_create(standings)
        Event.objects.bulk_create(events)


def locked_standing(subject: Subject) -> Standing:
    """Call it inside a transaction. One lock serves all subjects, as a transition reads its siblings."""
    take_turns("registry")
    return Standing.objects.select_related("subject").get(subject=subject)


def apply(standing: Standing, happening: Happening, record: Record, at: datetime) -> bool:
    """Stores the run and its transition. Returns whether it promoted a subject that was not promoted."""
    subject, was = standing.subject, State(standing.state)
    last_kind = subject.events.order_by("id").values_list("kind", flat=True).last()
    was_promoted = Event.objects.filter(subject__in=versions_of(subject), kind__in=PROMOTIONS).exists()
    state, kind = transition(Before(was, Kind(last_kind) if last_kind else None, was_promoted), happening)
    standing.state, standing.run = state, Run.objects.create(subject=subject, at=at, record=json_text(record))
    if state is not was:
        standing.anchored_at = at if state is State.PROMOTED else None
    standing.save()
    Subject.objects.filter(id=subject.id).update(
        assurance=record.get("assurance") or "", accept_threshold=(record.get("selective_risk") or {}).get("threshold")
    )
    if kind:
        cause = "" if kind is not Kind.DEMOTED else "judge_drift" if happening is Happening.DRIFTED else "refused"
        detail = " ".join(refusal["text"] for refusal in record.get("refusals", ()))
        event = Event.objects.create(subject=subject, run=standing.run, at=at, kind=kind, cause=cause, detail=detail)
        if state is not was:
            logger.info("Subject %s is %s", subject.id, kind)
            outbox.enqueue(event, record)
    return state is State.PROMOTED and was is not State.PROMOTED


def distrust(standings: Collection[Standing]) -> None:
    """For subjects whose record cannot be read: they claim nothing until the loop has run them again."""
    with transaction.atomic():
        take_turns("registry")
        damaged = Standing.objects.filter(run__in=[standing.run_id for standing in standings])
        Subject.objects.filter(standing__in=damaged).update(assurance="", accept_threshold=None)
        damaged.update(rules="")
