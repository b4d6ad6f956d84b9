"""Puts a cheap judge before a dear one, with a threshold that is fitted to the dear one's stored verdicts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from django.utils.crypto import salted_hmac

from annotation.models import Gold
from eirel.accounts.audit import audit
from eirel.db.sql import atomically
from eirel.values.documents import Document
from eirel.values.formats import counted
from eirel.values.problems import Invalid
from evals.improving.asking import Asker, OutOfBudget, Verdicts, jobs_for, stored_verdicts
from evals.improving.following import locked_items
from evals.improving.savings import usual_cost
from evals.stats import cascades
from evals.stats.cascades import Threshold
from evals.validation.runs import validate
from judges import ledger
from judges.definitions.catalogue import as_stored, remember, version_of
from judges.definitions.choices import use, versions_in_use
from judges.definitions.declarations import scale_of
from judges.definitions.environment import endpoint
from judges.definitions.kinds import JudgeKind
from judges.definitions.scales import Scale
from judges.definitions.versions import AUDIT_SHARE, NEVER_SETTLED, Cascade, JudgeVersion
from judges.grading.jobs import Grading
from judges.ledger.imports import wait_for_imports
from judges.ledger.records import NewVerdict
from judges.models import Purpose, Subject, Verdict

DEFAULT_TOLERANCE = 0.05
# Beyond it, the audit has nothing left to tell apart.
MAX_TOLERANCE = 0.5
MAX_FREE_ITEMS = 10_000
MAX_PAID_ITEMS = 1000
# A judge that gives its own verdict even odds or less does not know.
LEAST_CONFIDENCE = 0.5


class Cascaded(Document):
    version: str | None
    threshold: float | None
    settled: float
    """The share of distinct items that the first judge settles."""
    saving_usd: float | None
    """What it would have saved on the `items`, after audits and before reuse. Null if prices are unknown."""
    reason: str | None
    """Why there is no version."""
    subject: str | None
    first: str
    tolerance: float
    items: int
    differing: float | None
    differing_at_most: float | None
    cost_usd: float | None
    in_use: bool
    warning: str | None


class NoCascade(Exception):
    pass


@dataclass(frozen=True)
class Opinions:
    """What both judges say of one item, on each metric that it asks for."""

    first: Grading
    dear: dict[str, NewVerdict]
    differs: bool

    @property
    def confidence(self) -> float:
        """NaN if the first judge may not settle it."""
        sure = [each.confidence or 0 if each.label else 0 for each in self.first.verdicts]
        return min(sure) if min(sure) > LEAST_CONFIDENCE and NEVER_SETTLED not in self.dear else math.nan


def cascade(
    subject: Subject, first_model: str, tolerance: float, asker: Asker, actor: str, *, put_into_use: bool = False
) -> Cascaded:
    if not 0 < tolerance <= MAX_TOLERANCE:
        raise Invalid(f"tolerance: must be a share above 0 and at most {MAX_TOLERANCE}, such as 0.05 for 5%")
    wait_for_imports()
    result: Cascaded = {
        "version": None,
        "threshold": None,
        "settled": 0,
        "saving_usd": 0,
        "reason": None,
        "subject": None,
        "first": first_model,
        "tolerance": tolerance,
        "items": 0,
        "differing": None,
        "differing_at_most": None,
        "cost_usd": 0,
        "in_use": False,
        "warning": None,
    }
    try:
        version = _make(subject, asker, actor, result)
    except NoCascade as refusal:
        result["reason"] = str(refusal)
    except OutOfBudget:
        result["reason"] = "The budget does not pay for the first judge's verdicts on the items. Raise it."
    else:
        if put_into_use:
            use(version, actor)
        result |= {"in_use": versions_in_use().get(version.judge_id) == version, "warning": version.warning}
    result["cost_usd"] = asker.cost_usd
    audit(actor, "cascade_fitted", subject=subject.id, version=result["version"], cost_usd=asker.cost_usd)
    return result


def without_cascade(version: JudgeVersion) -> JudgeVersion:
    return as_stored(version.changed(cascade=None)) if version.cascade else version


def why_impossible(subject: Subject, dear: JudgeVersion) -> str:
    if not dear.runs_at(endpoint()):
        return "A cascade asks this judge whenever the first is unsure, and this one cannot be run from here."
    if dear.is_embedded:
        return "The embedded judge is free already."
    if subject.metric == NEVER_SETTLED:
        return f"A first judge never settles {NEVER_SETTLED}."
    return ""


def has_embedded_judge(kind: JudgeKind) -> bool:
    return type(kind).judge_locally is not JudgeKind.judge_locally


def class_of(scale: Scale, label: str) -> str:
    """On a graded scale, the nearest of its points. Empty for no verdict."""
    if label and scale.is_graded:
        return min(scale.classes, key=lambda point: abs(float(point) - float(label)))
    return scale.class_of(label)


def _make(subject: Subject, asker: Asker, actor: str, result: Cascaded) -> JudgeVersion:
    dear = without_cascade(version_of(subject))
    if reason := why_impossible(subject, dear):
        raise NoCascade(reason)
    first = dear.with_model(result["first"])
    if first.model == dear.model:
        raise NoCascade("The first judge must be another model than the subject's own.")
    if first.is_embedded and not has_embedded_judge(dear.kind):
        raise NoCascade(f"There is no embedded {dear.kind.name} judge. Name a cheap model with --first.")
    key = dear.subject(subject.metric, subject.segment)
    latest = _latest_distinct(key.id, MAX_FREE_ITEMS if first.is_embedded else MAX_PAID_ITEMS)
    opinions = _opinions(subject, first, dear, latest, asker, "Asking the first judge")
    result["items"] = len(opinions)
    fitted = _fit(list(opinions.values()), result["tolerance"])
    salt = salted_hmac("cascade audit", dear.id, algorithm="sha256").hexdigest()[:32]
    made = Cascade(first, fitted.confidence, result["tolerance"], salt, (subject.segment,))
    version = remember(dear.changed(cascade=made), actor, dear)
    result |= {
        "version": version.id,
        "threshold": fitted.confidence,
        "settled": fitted.settled,
        "saving_usd": _saving(fitted, opinions, usual_cost(key.id)),
        "differing": fitted.differing,
        "differing_at_most": fitted.differing_at_most,
    }
    result["subject"] = _validate(subject, version, made, opinions, asker)
    return version


def _latest_distinct(subject_id: str, most: int) -> list[int]:
    """The items that it judged last, one for each content."""
    verdicts = Verdict.objects.filter(subject=subject_id, is_evidence=True, swapped=False, item__content__isnull=False)
    by_digest: dict[str, int] = {}
    for digest, item in verdicts.order_by("-id").values_list("item__digest", "item").iterator():
        by_digest.setdefault(digest, item)
        if len(by_digest) == most:
            break
    return list(by_digest.values())


def _opinions(
    subject: Subject, first: JudgeVersion, dear: JudgeVersion, item_pks: Iterable[int], asker: Asker, stage: str
) -> dict[int, Opinions]:
    """Where the dear judge abstained, any class is another than it would give."""
    jobs = jobs_for(first, subject.metric, pks := list(item_pks))
    metrics = {metric for job in jobs.values() for metric in job.subjects}
    scales = {metric: scale_of(metric) for metric in metrics}
    said: dict[str, Verdicts] = {name: stored_verdicts(dear.subject(name, subject.segment), pks) for name in metrics}
    jobs = {pk: job for pk, job in jobs.items() if all(pk in said[metric] for metric in job.subjects)}
    opinions = {}
    for wave in asker.afresh(jobs, stage):
        for pk, grading in wave.items():
            labels = {verdict.subject.metric: verdict.label for verdict in grading.verdicts}
            differs = any(
                class_of(scales[metric], label) != class_of(scales[metric], said[metric][pk].label)
                for metric, label in labels.items()
            )
            if not any(verdict.is_outage for verdict in grading.verdicts):
                opinions[pk] = Opinions(grading, {metric: said[metric][pk] for metric in labels}, differs)
    return opinions


def _fit(opinions: list[Opinions], tolerance: float) -> Threshold:
    cases, needed = [each.first.job.item.case for each in opinions], cascades.items_needed(tolerance)
    if len(opinions) < needed or len(set(cases)) < cascades.MIN_INTERVAL_CASES:
        raise NoCascade(
            f"No threshold qualifies: the judge has verdicts on {counted(len(opinions), 'distinct item')} with stored "
            f"text, from {counted(len(set(cases)), 'case')}. A tolerance of {tolerance:.1%} needs at least {needed:,}, "
            f"from {cascades.MIN_INTERVAL_CASES} cases."
        )
    tried = cascades.thresholds([each.confidence for each in opinions], [each.differs for each in opinions], cases)
    if not tried and all(NEVER_SETTLED in each.dear for each in opinions):
        raise NoCascade(f"No threshold qualifies: every call asks for {NEVER_SETTLED}, which no first judge settles.")
    if not tried:
        raise NoCascade("No threshold qualifies: the first judge is sure of none of these items.")
    if widest := cascades.widest_within(tolerance, tried):
        return widest
    surest = tried[0]
    remedy = "Judge more items first" if surest.differing < tolerance else "Try another first judge"
    raise NoCascade(
        f"No threshold qualifies. Even at a confidence of {surest.confidence:g}, {surest.differing:.1%} of the items "
        f"get another class, and it may be {surest.differing_at_most:.1%}. {remedy}, or raise the tolerance."
    )


def _saving(fitted: Threshold, opinions: dict[int, Opinions], dear_usd: float | None) -> float | None:
    first_costs = [each.first.cost_usd for each in opinions.values()]
    if dear_usd is None or None in first_costs:
        return None
    # A verdict bears only its share of a call that scores several metrics.
    dear_usd *= fmean(len(each.dear) for each in opinions.values())
    return round(len(opinions) * fitted.settled * (1 - AUDIT_SHARE) * dear_usd - sum(filter(None, first_costs)), 6)


def _validate(
    subject: Subject, version: JudgeVersion, made: Cascade, known: dict[int, Opinions], asker: Asker
) -> str | None:
    """Both judges' verdicts on the labelled items say what the cascade's would be, so the dear one is not asked."""
    key = version.subject(subject.metric, subject.segment)
    labelled = set(Gold.objects.filter(pool=subject.membership.pool, voters__gt=0).values_list("item", flat=True))
    labelled -= stored_verdicts(key, labelled).keys()
    try:
        stage = "Asking it about the labelled items"
        known = known | _opinions(subject, made.first, without_cascade(version), labelled - known.keys(), asker, stage)
    except OutOfBudget:
        return None  # The loop replays the labelled items once the version is in use.
    atomically(partial(_store, version, made, {pk: known[pk] for pk in labelled & known.keys()}))
    asker.report("Validating", 0, None)
    validate(stored := Subject.objects.filter(id=key.id), only_changed=True)
    return key.id if stored.exists() else None


def _store(version: JudgeVersion, made: Cascade, opinions: dict[int, Opinions]) -> None:
    verdicts = []
    for pk, item in locked_items(opinions).items():
        both = opinions[pk]
        is_settled = both.confidence >= made.threshold and not made.audits(item.digest)
        for verdict in both.first.verdicts if is_settled else both.dear.values():
            free = NewVerdict(version.subject(verdict.subject.metric, item.segment), Purpose.REPLAY, cost_usd=0.0)
            said = {name: getattr(verdict, name) for name in ("label", "failure", "score", "confidence", "detail")}
            decider = made.first if is_settled else version
            verdicts.append((item, replace(free, **said, decided_by=decider.model)))
    ledger.store_verdicts(verdicts)
