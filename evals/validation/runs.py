"""Runs the gate on a subject's evidence, and hands the result to the registry."""

from dataclasses import replace
from datetime import datetime

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotation.labels.pools import pool_id_of
from annotation.models import Pool
from annotation.queue.asks import ask_for_new_cases, has_new_cases
from annotation.queue.progress import ask_for_labels_since, ask_for_more_labels, plan_fresh_picks, progress_of
from annotation.queue.sample import Sample
from eirel.accounts.audit import audit
from eirel.db.sql import atomically
from eirel.runtime.wakeups import shutting_down
from eirel.values.formats import counted
from eirel.values.problems import Problem
from evals.stats.change import MIN_LABELS_AFTER, find_fall
from evals.stats.kappa import kappa
from evals.validation import findings, registry
from evals.validation.anchor_sets import draw_anchors, store_if_better
from evals.validation.evidence import Evidence
from evals.validation.figures import measure
from evals.validation.gate import Assessment, assess
from evals.validation.promotion import State
from evals.validation.quotes import record_quotes
from evals.validation.records import new_record
from judges.ledger.imports import settle_imports
from judges.models import Subject

# Raise it when a run would measure the same evidence otherwise, so that every subject is run again.
METHOD = 2


def rules() -> str:
    return f"method {METHOD} kappa>={settings.FLOORS.judge_kappa_floor} risk<={settings.MAX_RISK}"


def changed_subjects() -> QuerySet[Subject]:
    return Subject.objects.filter(
        Q(standing__label_revision__lt=F("membership__pool__label_revision"))
        | Q(standing__subject_revision__lt=F("membership__revision"), membership__pool__label_revision__gt=0)
        | Q(~Q(standing__rules=rules()), standing__run__isnull=False)
    )


def validate(subjects: QuerySet[Subject], *, only_changed: bool = False) -> int:
    """Returns how many runs were recorded."""
    registry.observe_new_subjects()
    recorded, sample = 0, None
    # The revisions are read before the evidence, so a change in between is looked at again.
    for subject in (
        subjects.select_related("membership__pool", "standing")
        .filter(standing__isnull=False)
        .order_by("membership__pool", "first_seen", "id")
    ):
        if shutting_down.is_set():
            break
        if sample is None or sample.pool.id != pool_id_of(subject):
            plan_fresh_picks(pool_id_of(subject))
            sample = Sample.of(subject.membership.pool)
        record_quotes(subject)
        recorded += _run(Evidence.of(subject, sample), only_changed)
    return recorded


def validate_on_request(subject: Subject, actor: str) -> None:
    if not settle_imports():
        raise Problem(409, "conflict", "An import is under way, and a run must not see half a file. Try again soon.")
    validate(Subject.objects.filter(id=subject.id))
    audit(actor, "validated", subject=subject.id)


def _run(evidence: Evidence, only_changed: bool) -> bool:
    subject, at = evidence.subject, timezone.now()
    evidence, found = _assess_current(evidence)
    if evidence.spent:
        _explain_spent(evidence, found)
    record = new_record(subject, at, evidence.gold.revision, found.refusals, measure(evidence, found))
    seen, anchors = findings.examine(evidence), None if found.refusals else draw_anchors(evidence, at)
    ours = registry.Basis(subject.membership.pool.label_revision, subject.membership.revision, rules())

    def store() -> bool:
        standing = registry.locked_standing(subject)
        last = registry.Basis(standing.label_revision, standing.subject_revision, standing.rules)
        # Another run got here first, on evidence at least as new as ours.
        is_overtaken = (
            standing.run_id != subject.standing.run_id
            and last.label_revision >= ours.label_revision
            and last.subject_revision >= ours.subject_revision
        )
        if is_overtaken or (only_changed and last == ours) or standing.voided_through != evidence.voided_through:
            return False
        was_promoted = standing.state == State.PROMOTED
        registry.store_run(standing, ours, record, at, evidence.labels_since)
        findings.store(standing, *seen)
        if anchors:
            store_if_better(anchors, is_new_promotion=not was_promoted)
        _ask_for_labels(evidence, found)
        return True

    return atomically(store)


def _assess_current(evidence: Evidence) -> tuple[Evidence, Assessment]:
    """On the labels since the judge last got worse, if it has."""
    if evidence.labels_since and sum(map(evidence.is_current, evidence.sample.labelled)) < MIN_LABELS_AFTER:
        evidence = replace(evidence, labels_since=None)  # The labels that showed the fall were taken back.
    found, floor = assess(evidence.counts, settings.FLOORS), settings.FLOORS.judge_kappa_floor
    # A judge that is refused anyway keeps its figures on all the labels.
    has_trust_to_lose = not found.refusals or evidence.subject.standing.state == State.PROMOTED
    start = find_fall(evidence.ratings.within_its_cases(), evidence.round_starts, floor) if has_trust_to_lose else None
    if start is None:
        if evidence.labels_since and found.refusals:
            found.refusals[0]["text"] += f" {_only_since(evidence.labels_since)}"
        return evidence, found
    since, ratings = evidence.judged[start].pick.traffic_at, evidence.ratings
    evidence = replace(evidence, labels_since=since)
    found = assess(evidence.counts, settings.FLOORS)
    if found.refusals:
        fall = f"κ is {kappa(ratings[start:]):.2f} on the {counted(len(ratings) - start, 'newest item')}"
        found.refusals[0]["text"] = (
            f"Fresh labels show that the judge has got worse: {fall}. {_only_since(since)} {found.refusals[0]['text']}"
        )
    return evidence, found


def _only_since(since: datetime) -> str:
    return f"Only items from {since:%Y-%m-%d %H:%M} UTC on count now."


def _explain_spent(evidence: Evidence, found: Assessment) -> None:
    if _labels_short(evidence) and evidence.spent_n:
        text = (
            f"{counted(evidence.spent_n, 'labelled item')} may have shaped this version, and cannot validate it: "
            "their disagreements were read, or a rubric quoted one of them, before its prompt was first seen. "
        )
        if has_new_cases(evidence.sample.pool, evidence.spent):
            text += f"Label {counted(_labels_short(evidence), 'more item')} from other cases: the queue offers them."
        else:
            text += "New cases are needed: judge or import items with other questions, and label those."
        found.refusals[0]["text"] = text


def _labels_short(evidence: Evidence) -> int:
    """Whether or not the subject has judged them."""
    return max(0, settings.FLOORS.judge_validation_min_n - len(evidence.usable))


def _ask_for_labels(evidence: Evidence, found: Assessment) -> None:
    pool, short = evidence.sample.pool, _labels_short(evidence)
    if evidence.labels_since and evidence.labels_since != evidence.subject.standing.labels_since:
        ask_for_labels_since(pool.id, evidence.labels_since)
    if not Pool.objects.filter(id=pool.id, label_revision=pool.label_revision).exists():
        return  # Labels have come in since the evidence was read. The next run will know what is still missing.
    (progress,) = progress_of(pool_id=pool.id)
    if short and evidence.spent_n:
        ask_for_new_cases(pool, evidence.spent, short)
    elif (
        short and not evidence.labels_since and progress.admitted >= max(progress.target, short + len(evidence.usable))
    ):
        # The queue also counts hard cases that a claim has reached before anybody labelled up to them.
        ask_for_more_labels(pool.id, at_least=short, reason="some of its labelled items are not in the sample yet")
    elif found.is_inconclusive and len(evidence.verdicts) >= progress.target:
        ask_for_more_labels(pool.id, reason=f"the run of {evidence.subject.id} was inconclusive")
