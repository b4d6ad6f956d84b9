"""Re-judges each promoted subject's anchors, to tell a changed judge from changed traffic."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from annotation.labels.pools import pool_id_of
from annotation.queue.progress import ask_for_more_labels
from eirel.db.heartbeats import CLOCK_SKEW
from eirel.values.formats import rfc3339
from evals.models import AnchorSet, Look
from evals.monitoring.budget import run_within_budget
from evals.monitoring.rejudging import Rejudger, rejudgers
from evals.stats.drift import ABSTAINED, NOT_JUDGED, AnchorMoves, diagnose, judge_drift, traffic_drift
from evals.stats.kappa import kappa
from evals.stats.ratings import Ratings
from evals.validation import registry
from evals.validation.anchor_sets import Coding
from evals.validation.parts import Part, part_of, record_viewing
from evals.validation.promotion import State
from evals.validation.records import AnchorReport, refusal
from evals.validation.verdicts import recent_labels
from judges.definitions.scales import number_label
from judges.models import Item, Purpose, Subject

DRIFT_TEXT = (
    "On its anchors, the judge now agrees less with people than when it was promoted. Its earlier verdicts no "
    "longer count, and the loop will replay the gold set. Ask the provider whether the model has changed."
)


class FailedAnchor(NamedTuple):
    item: Item
    part: Part
    gold: str
    at_promotion: str
    # Empty for an abstention.
    now: str


def due_for_a_look() -> list[Rejudger]:
    now = timezone.now()
    # A look in the future means that the clock has been set back, and says nothing about when the last one was.
    lately = (now - timedelta(seconds=settings.ANCHOR_EVERY_SECONDS), now + CLOCK_SKEW)
    due = Subject.objects.filter(standing__anchored_at__isnull=False).exclude(standing__anchored_at__range=lately)
    return rejudgers(due.select_related("standing")) if settings.ANCHOR_SIZE else []


def look(rejudger: Rejudger) -> None:
    subject = rejudger.subject
    anchors = subject.anchor_sets.latest("id")
    spending = run_within_budget(subject, rejudger.jobs(anchors.items, Purpose.ANCHOR))
    registry.note_background_work(subject, waits_on_budget=spending.waits_on_budget)
    if not spending.is_complete and not any(v.label for grading in spending.gradings for v in grading.verdicts):
        return  # Out of budget, or the provider is down: the look is still due.
    coding = Coding(anchors)
    item_pks = dict(Item.objects.filter(pk__in=anchors.items).values_list("req_id", "pk"))
    given = {
        item_pks[grading.job.item.req_id]: ABSTAINED if (value := coding.value(verdict.label)) is None else value
        for grading in spending.gradings
        for verdict in grading.verdicts
        if verdict.subject.id == subject.id and not verdict.is_outage
    }
    since = min(anchors.at, subject.standing.anchored_at or anchors.at)
    traffic = coding.tally(recent_labels(subject, subject.standing.voided_through, since))
    _store(subject, anchors, [given.get(item, NOT_JUDGED) for item in anchors.items], traffic)


def failed_anchors(subject: Subject, parts: Collection[Part], actor: str) -> list[FailedAnchor]:
    """Those that the latest look put further from people than the promotion did. Listing them spends `parts`."""
    last = Look.objects.filter(anchor_set__subject=subject).select_related("anchor_set").order_by("id").last()
    if last is None:
        return []
    anchors = last.anchor_set

    def name(value: float) -> str:
        if value == ABSTAINED:
            return ""
        return anchors.classes[int(value)] if anchors.low is None else number_label(value + anchors.low)

    def miss(gold: float, answer: float) -> float:
        return np.inf if answer == ABSTAINED else gold != answer if anchors.low is None else abs(gold - answer)

    items = Item.objects.in_bulk(anchors.items)
    failed = [
        FailedAnchor(items[pk], part_of(items[pk].case), name(gold), name(before), name(now))
        for pk, gold, before, now in zip(anchors.items, anchors.gold, anchors.baseline, last.answers, strict=True)
        if pk in items and now != NOT_JUDGED and miss(gold, now) > miss(gold, before)
    ]
    record_viewing(subject.membership.pool, parts, actor)
    return [anchor for anchor in failed if anchor.part in parts]


def _diagnose(anchors: AnchorSet, answers: list[float], traffic: list[int], at: datetime) -> AnchorReport:
    looks = [*anchors.looks.order_by("id").values_list("answers", flat=True), answers]
    is_graded, coding = anchors.low is not None, Coding(anchors)
    judge_drifted = judge_drift(anchors.gold, anchors.baseline, looks, is_graded=is_graded, weights=anchors.weights)
    before, now = (list(map(coding.position, each)) for each in (anchors.baseline, answers))
    # A drifted judge moves the class shares by itself, which must not read as changed traffic.
    moves = AnchorMoves(before, now, anchors.weights) if judge_drifted else None
    since_promotion = Look.objects.filter(anchor_set__subject=anchors.subject, anchor_set__at=anchors.at).count() + 1
    gold = np.array(list(map(coding.position, anchors.gold)))
    return {
        "diagnosis": diagnose(judge_drifted, traffic_drift(anchors.traffic, traffic, since_promotion, moves)),
        "at": rfc3339(at),
        "size": len(anchors.items),
        "looks": since_promotion,
        "judged": sum(answer != NOT_JUDGED for answer in answers),
        "agreed": int((gold == now).sum()),
        "kappa": _kappa(anchors, answers),
        "agreed_at_promotion": int((gold == before).sum()),
        "kappa_at_promotion": _kappa(anchors, anchors.baseline),
        "traffic": dict(zip(anchors.classes, traffic, strict=True)),
        "traffic_at_promotion": dict(zip(anchors.classes, anchors.traffic, strict=True)),
    }


def _kappa(anchors: AnchorSet, answers: list[float]) -> float | None:
    ratings = Ratings.of(anchors.gold, answers, is_graded=anchors.low is not None, weights=anchors.weights or None)
    return kappa(ratings[ratings.judged >= 0])


def _store(subject: Subject, anchors: AnchorSet, answers: list[float], traffic: list[int]) -> None:
    at = timezone.now()
    report = _diagnose(anchors, answers, traffic, at)
    diagnosis = report["diagnosis"]
    with transaction.atomic():
        standing = registry.locked_standing(subject)
        if standing.state != State.PROMOTED or subject.anchor_sets.latest("id") != anchors:
            return
        earlier = Look.objects.filter(anchor_set__subject=subject, anchor_set__at=anchors.at)
        if diagnosis in {"traffic", "both"} and not earlier.filter(diagnosis__in=["traffic", "both"]).exists():
            ask_for_more_labels(pool_id_of(subject), ceiling=None, reason=f"the traffic of {subject.id} has drifted")
        Look.objects.create(anchor_set=anchors, at=at, answers=answers, diagnosis=diagnosis, kappa=report["kappa"])
        registry.store_look(standing, report, at, refusal(DRIFT_TEXT) if diagnosis in {"judge", "both"} else None)
