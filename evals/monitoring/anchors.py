"""Re-judges each promoted subject's anchors, to tell a changed judge from changed traffic."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from annotation.labels.gold import class_index
from annotation.labels.pools import pool_id_of
from annotation.queue.progress import ask_for_more_labels
from eirel.values.formats import json_text, rfc3339
from evals.models import AnchorSet, Look, Standing
from evals.monitoring.budget import run_within_budget
from evals.monitoring.rejudging import Rejudger, rejudgers
from evals.stats.agreement import cohen_kappa
from evals.stats.drift import ABSTAINED, NOT_JUDGED, diagnose, judge_drift, traffic_drift
from evals.validation import registry
from evals.validation.evidence import confusion_of, recent_traffic
from evals.validation.gate import refusal
from evals.validation.promotion import Happening, State
from evals.validation.records import read_record
from evals.validation.runs import TRAFFIC_WINDOW, new_record
from judges.definitions.declarations import scale_of
from judges.models import Item, Purpose, Subject

DRIFT_TEXT = (
    "On its anchors, the judge now agrees less with people than when it was promoted. Its earlier verdicts no "
    "longer count, and the loop will replay the gold set. Ask the provider whether the model has changed."
)


def due_for_a_look() -> list[Rejudger]:
    due_since = timezone.now() - timedelta(seconds=settings.ANCHOR_EVERY_SECONDS)
    return rejudgers(Subject.objects.filter(standing__anchored_at__lte=due_since)) if settings.ANCHOR_SIZE else []


def look(rejudger: Rejudger) -> None:
    subject = rejudger.subject
    anchors = subject.anchor_sets.latest("id")
    spending = run_within_budget(subject, rejudger.jobs(anchors.items, Purpose.ANCHOR))
    Standing.objects.filter(subject=subject).update(waits_on_budget=spending.waits_on_budget)
    if not spending.is_complete and not any(v.label for grading in spending.gradings for v in grading.verdicts):
        return  # Out of budget, or the provider is down: the look is still due.
    index = class_index(scale_of(subject.metric), anchors.classes)
    item_pks = dict(Item.objects.filter(pk__in=anchors.items).values_list("req_id", "pk"))
    given = {
        item_pks[grading.job.item.req_id]: index.get(verdict.label, ABSTAINED)
        for grading in spending.gradings
        for verdict in grading.verdicts
        if verdict.subject.id == subject.id and not verdict.is_outage
    }
    recent = [index.get(label) for label in recent_traffic(subject, anchors.at, TRAFFIC_WINDOW).values()]
    answers = [given.get(item, NOT_JUDGED) for item in anchors.items]
    _store(subject, anchors, answers, [recent.count(position) for position in range(len(anchors.classes))])


def _diagnose(anchors: AnchorSet, answers: list[int], traffic: list[int]) -> dict[str, Any]:
    looks = [*anchors.looks.order_by("id").values_list("answers", flat=True), answers]
    judge_drifted = judge_drift(anchors.gold, anchors.baseline, looks)
    # A drifted judge moves the class shares by itself, which must not read as changed traffic.
    explained = {"anchors_before": anchors.baseline, "anchors_now": answers} if judge_drifted else {}
    return {
        "diagnosis": diagnose(judge_drifted, traffic_drift(anchors.traffic, traffic, len(looks), **explained)),
        "at": rfc3339(timezone.now()),
        "size": len(anchors.items),
        "looks": len(looks),
        "judged": sum(answer != NOT_JUDGED for answer in answers),
        **_agreement(anchors, answers, ""),
        **_agreement(anchors, anchors.baseline, "_at_promotion"),
        "traffic": dict(zip(anchors.classes, traffic, strict=True)),
        "traffic_at_promotion": dict(zip(anchors.classes, anchors.traffic, strict=True)),
    }


def _agreement(anchors: AnchorSet, answers: list[int], suffix: str) -> dict[str, Any]:
    pairs = [(gold, answer) for gold, answer in zip(anchors.gold, answers, strict=True) if answer >= 0]
    kappa = cohen_kappa(confusion_of(pairs, len(anchors.classes)))
    return {
        f"agreed{suffix}": sum(gold == answer for gold, answer in pairs),
        f"kappa{suffix}": None if kappa is None else float(kappa),
    }


def _store(subject: Subject, anchors: AnchorSet, answers: list[int], traffic: list[int]) -> None:
    report = _diagnose(anchors, answers, traffic)
    with transaction.atomic():
        standing, at = registry.locked_standing(subject), timezone.now()
        if standing.state != State.PROMOTED or subject.anchor_sets.latest("id") != anchors:
            return
        had_traffic_drift = anchors.looks.filter(diagnosis__in=["traffic", "both"]).exists()
        Look.objects.create(
            anchor_set=anchors, at=at, answers=answers, diagnosis=report["diagnosis"], kappa=report["kappa"]
        )
        standing.anchor, standing.anchored_at = json_text(report), at
        if report["diagnosis"] in {"traffic", "both"} and not had_traffic_drift:
            ask_for_more_labels(pool_id_of(subject), ceiling=None)
        if report["diagnosis"] in {"judge", "both"}:
            standing.evidence_since, standing.gathered_revision = at, 0
            gold_revision = (read_record(standing.run.record if standing.run else "") or {}).get("gold_revision", "")
            record = new_record(subject, at, gold_revision, [refusal(DRIFT_TEXT)], {"anchor": report})
            registry.apply(standing, Happening.DRIFTED, record, at)
        else:
            standing.save()
