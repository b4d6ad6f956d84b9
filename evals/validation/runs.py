"""Runs the gate on a subject's evidence, and hands the result to the registry."""

import hashlib
from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotation.floors import FLOOR_NAMES
from annotation.labels.gold import GoldSet
from annotation.labels.pools import pool_id_of
from annotation.queue.progress import ask_for_more_labels, progress_of
from eirel.accounts.audit import audit
from eirel.db.sql import atomically
from eirel.runtime.wakeups import shutting_down
from eirel.values.formats import rfc3339
from evals.models import AnchorSet
from evals.stats.agreement import precision_recall
from evals.stats.assurance import kappa_lower_bound, labels_needed
from evals.stats.intervals import kappa_interval, share_interval
from evals.stats.risk import fit_accept_region
from evals.validation import registry
from evals.validation.evidence import Evidence, recent_traffic
from evals.validation.gate import Assessment, assess
from evals.validation.promotion import Happening
from evals.validation.records import Record, version_of
from judges.models import Subject

TRAFFIC_WINDOW = 1000


def rules() -> str:
    return f"kappa>={settings.FLOORS.judge_kappa_floor} risk<={settings.MAX_RISK}"


def changed_subjects() -> QuerySet[Subject]:
    return Subject.objects.filter(
        Q(standing__label_revision__lt=F("membership__pool__label_revision"))
        | Q(standing__subject_revision__lt=F("membership__revision"), membership__pool__label_revision__gt=0)
        | Q(~Q(standing__rules=rules()), standing__run__isnull=False)
    )


def validate(subjects: QuerySet[Subject], *, only_changed: bool = False) -> int:
    """Returns how many runs were recorded."""
    registry.observe_new_subjects()
    recorded = 0
    gold, gold_key = None, None
    # The revisions are read before the evidence, so a change in between is looked at again.
    for subject in (
        subjects.select_related("membership__pool", "standing")
        .filter(standing__isnull=False)
        .order_by("membership__pool", "first_seen")
    ):
        if shutting_down.is_set():
            break
        if gold is None or gold_key != pool_id_of(subject):
            gold, gold_key = GoldSet.of(subject.membership.pool), pool_id_of(subject)
        recorded += _run(Evidence.of(subject, gold), only_changed)
    return recorded


def validate_on_request(subject: Subject, actor: str) -> None:
    validate(Subject.objects.filter(id=subject.id))
    audit(actor, "validated", subject=subject.id)


def _run(evidence: Evidence, only_changed: bool) -> bool:
    subject, found = evidence.subject, assess(evidence.counts, settings.FLOORS)
    figures = _figures(evidence, found)

    def store() -> bool:
        standing, at = registry.locked_standing(subject), timezone.now()
        seen = (standing.label_revision, standing.subject_revision)
        ours = (subject.membership.pool.label_revision, subject.membership.revision)
        is_same = seen == ours and standing.rules == rules()
        # Another run got here first, on evidence at least as new as ours.
        overtaken = standing.run_id != subject.standing.run_id and seen[0] >= ours[0] and seen[1] >= ours[1]
        if overtaken or (is_same and only_changed) or standing.evidence_since != subject.standing.evidence_since:
            return False
        (standing.label_revision, standing.subject_revision), standing.rules = ours, rules()
        record = new_record(subject, at, evidence.gold.revision, found.refusals, figures)
        if registry.apply(standing, Happening.REFUSED if found.refusals else Happening.PASSED, record, at):
            _choose_anchors(evidence, at)
        if found.is_inconclusive and len(evidence.verdicts) >= progress_of(pool_id=pool_id_of(subject))[0].target:
            ask_for_more_labels(pool_id_of(subject))
        return True

    return atomically(store)


def new_record(
    subject: Subject, at: datetime, gold_revision: str, refusals: list[dict[str, Any]], figures: dict[str, Any]
) -> Record:
    """The keys that every record has come first, in their fixed order."""
    return {
        "at": rfc3339(at),
        "version": version_of(subject),
        "promoted": not refusals,
        **{key: figures[key] for key in ("kappa", "validated_n") if key in figures},
        "iaa": figures.get("iaa"),
        **({"swap_flip": figures["swap_flip"]} if "swap_flip" in figures else {}),
        "floors_applied": FLOOR_NAMES,
        "floors": asdict(settings.FLOORS),
        "gold_revision": gold_revision,
        **({"refusals": refusals} if refusals else {}),
        **figures,
    }


def _figures(evidence: Evidence, found: Assessment) -> dict[str, Any]:
    """Only what was measured."""
    counts, floor = evidence.counts, settings.FLOORS.judge_kappa_floor
    figures: dict[str, Any] = {"classes": evidence.gold.classes, "abstained_n": counts.abstained}
    if counts.n < settings.FLOORS.judge_validation_min_n:
        return figures
    figures |= {
        "iaa": None if found.iaa is None else float(found.iaa),
        "overlap_n": len(counts.overlap),
        "confusion": counts.confusion,
        "per_class": {
            name: {"precision": precision, "recall": recall}
            for name, (precision, recall) in zip(evidence.gold.classes, precision_recall(counts.confusion), strict=True)
        },
    }
    if found.kappa is not None:
        figures |= {
            "kappa": float(found.kappa),
            "validated_n": counts.n,
            "kappa_ci": kappa_interval(counts.confusion),
            "kappa_lower_bound": kappa_lower_bound(counts.confusion),
            "labels_needed": labels_needed(counts.confusion, floor),
        }
    if counts.is_pairwise:
        figures["swap_pairs"] = counts.swap_pairs
    if found.swap_flip is not None:
        figures["swap_flip"] = float(found.swap_flip)
        figures["swap_flip_ci"] = share_interval(counts.swap_flips, counts.swap_pairs)
    if not found.refusals:
        figures["assurance"] = "certified" if figures["labels_needed"] == 0 else "provisional"
    figures["selective_risk"] = fit_accept_region(*evidence.confidence_and_error, settings.MAX_RISK)
    return figures


def _choose_anchors(evidence: Evidence, at: datetime) -> None:
    # A digest orders them at random, and the same way each time.
    shuffled = sorted(evidence.judged, key=lambda row: hashlib.sha256(b"%d" % row.item_pk).digest())
    anchors = shuffled[: settings.ANCHOR_SIZE]
    traffic = evidence.gold.indexes(recent_traffic(evidence.subject, evidence.since, TRAFFIC_WINDOW).values())
    AnchorSet.objects.create(
        subject=evidence.subject,
        at=at,
        classes=evidence.gold.classes,
        items=[row.item_pk for row in anchors],
        gold=[row.gold for row in anchors],
        baseline=[row.judge for row in anchors],
        traffic=[traffic.count(index) for index in range(len(evidence.gold.classes))],
    )
