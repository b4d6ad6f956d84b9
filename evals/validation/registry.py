"""The only writer of a subject's standing. Each change is one transaction with its record."""

import logging
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from annotation.labels.pools import pool_id_of
from eirel.db.sql import chunks, take_turns
from eirel.values.formats import json_text
from evals.models import Event, Run, Standing
from evals.validation import outbox
from evals.validation.promotion import CAUSES, Before, Happening, Kind, State, transition
from evals.validation.records import AnchorReport, Refusal, RunRecord, new_record, read_record
from judges.models import Subject

logger = logging.getLogger(__name__)

PROMOTIONS = [Kind.PROMOTED, Kind.REPROMOTED]


class Basis(NamedTuple):
    """What a run looked at. The loop runs a subject again once any of it has changed."""

    label_revision: int
    subject_revision: int
    rules: str


def versions_of(subject: Subject) -> QuerySet[Subject]:
    return Subject.objects.filter(judge_id=subject.judge_id, membership__pool=pool_id_of(subject))


def first_standings(subjects: Iterable[Subject]) -> tuple[list[Standing], list[Event]]:
    """How subjects that the registry has yet to see will start. It stores nothing, so that readers can ask."""
    promoted = Standing.objects.filter(state=State.PROMOTED)
    judges_promoted = set(promoted.values_list("subject__judge_id", "subject__membership__pool"))
    standings, events = [], []
    for subject in subjects:
        before = Before(any_version_is_promoted=(subject.judge_id, pool_id_of(subject)) in judges_promoted)
        state, kind = transition(before, Happening.FIRST_SEEN)
        standings.append(Standing(subject=subject, state=state))
        if kind:
            detail = "Another version of this judge is promoted. This one must earn its own promotion."
            events.append(Event(subject=subject, at=subject.first_seen, kind=kind, detail=detail))
    return standings, events


def observe_new_subjects() -> None:
    """The ledger makes subjects, and knows nothing of the registry."""
    unseen = Subject.objects.filter(standing=None)
    if unseen.exists():
        with transaction.atomic():
            take_turns("registry")
            standings, events = first_standings(unseen)
            Standing.objects.bulk_create(standings)
            Event.objects.bulk_create(events)


def distrust_damaged_records() -> None:
    """A subject whose record cannot be read claims nothing until it has been run again."""
    latest = Standing.objects.exclude(rules="").values_list("run", "run__record")
    for runs in chunks([run for run, record in latest if run and read_record(record) is None]):
        with transaction.atomic():
            take_turns("registry")
            Subject.objects.filter(standing__run__in=runs).update(assurance="", accept_threshold=None)
            Standing.objects.filter(run__in=runs).update(rules="")


def locked_standing(subject: Subject) -> Standing:
    """Call it inside a transaction. One lock serves all subjects, as a transition reads its siblings."""
    take_turns("registry")
    return Standing.objects.select_related("subject", "run").get(subject=subject)


def store_run(standing: Standing, basis: Basis, record: RunRecord, at: datetime, labels_since: datetime | None) -> None:
    """`labels_since` is when the judge got worse, if the run has found or kept such a time."""
    has_fallen = labels_since is not None and labels_since != standing.labels_since
    happening = Happening.PASSED if record["promoted"] else Happening.FELL if has_fallen else Happening.REFUSED
    standing.label_revision, standing.subject_revision, standing.rules = basis
    standing.labels_since = labels_since
    _apply(standing, happening, record, at)


def store_look(standing: Standing, report: AnchorReport, at: datetime, drift: Refusal | None) -> None:
    """Drift demotes the judge, and voids every verdict that it has given so far."""
    standing.anchor, standing.anchored_at = json_text(report), at
    if drift is None:
        standing.save()
        return
    standing.voided_through = standing.subject.verdicts.aggregate(last=Max("id", default=0))["last"]
    standing.gathered_revision = 0
    earlier = read_record(standing.run.record) if standing.run else None
    record = new_record(standing.subject, at, earlier["gold_revision"] if earlier else "", [drift], {"anchor": report})
    _apply(standing, Happening.DRIFTED, record, at)


def note_background_work(subject: Subject, *, waits_on_budget: bool, gathered_revision: int | None = None) -> None:
    gathered = {} if gathered_revision is None else {"gathered_revision": gathered_revision}
    with transaction.atomic():
        take_turns("registry")
        Standing.objects.filter(subject=subject).update(waits_on_budget=waits_on_budget, **gathered)


@transaction.atomic
def announce(subject: Subject, kind: Kind, detail: str) -> None:
    """Puts news that changes no standing on a subject's timeline, and sends it to the webhook."""
    observe_new_subjects()
    outbox.enqueue(Event.objects.create(subject=subject, at=timezone.now(), kind=kind, detail=detail), None)


def _apply(standing: Standing, happening: Happening, record: RunRecord, at: datetime) -> None:
    subject, was = standing.subject, State(standing.state)
    last_kind = subject.events.exclude(kind=Kind.CASCADE_OFF).order_by("id").values_list("kind", flat=True).last()
    was_promoted = Event.objects.filter(subject__in=versions_of(subject), kind__in=PROMOTIONS).exists()
    state, kind = transition(Before(was, Kind(last_kind) if last_kind else None, was_promoted), happening)
    standing.state, standing.run = state, Run.objects.create(subject=subject, at=at, record=json_text(record))
    if state is State.PROMOTED and was is not State.PROMOTED:
        # The last diagnosis was about the promotion before this one.
        standing.anchored_at, standing.anchor = at, ""
    elif state is not State.PROMOTED:
        standing.anchored_at = None
    standing.save()
    region = record.get("selective_risk")
    threshold = region.get("threshold") if region else None
    Subject.objects.filter(id=subject.id).update(assurance=record.get("assurance") or "", accept_threshold=threshold)
    if kind:
        cause = CAUSES[happening] if kind is Kind.DEMOTED else ""
        detail = " ".join(refusal["text"] for refusal in record.get("refusals", ()))
        event = Event.objects.create(subject=subject, run=standing.run, at=at, kind=kind, cause=cause, detail=detail)
        if state is not was:
            logger.info("Subject %s is %s", subject.id, kind)
            outbox.enqueue(event, record)
