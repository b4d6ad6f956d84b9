"""Sets models and versions side by side on a gold set. It stores no verdict, and changes no standing."""

import random
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from django.db.models import Max

from annotation.models import Pool
from annotation.queue.sample import Sample
from eirel.values.documents import Document
from eirel.values.problems import Invalid
from evals.improving.asking import Asker, jobs_for, median_latency, stored_verdicts, verdict_on
from evals.improving.measuring import difference, spent_on, subject_in, with_verdicts
from evals.models import Standing
from evals.stats.comparison import KappaDifference
from evals.stats.intervals import kappa_interval
from evals.stats.kappa import kappa
from evals.validation.evidence import Evidence
from evals.validation.parts import count_attempt
from judges.definitions.catalogue import as_stored, version_of
from judges.definitions.choices import kinds_by_judge_id
from judges.definitions.environment import configured, endpoint
from judges.definitions.kinds import JudgeKind
from judges.definitions.versions import EMBEDDED_MODEL, JudgeVersion
from judges.grading.jobs import total_cost
from judges.models import Subject

# A version, or the name of a model.
Contender = JudgeVersion | str


class ComparedVersion(Document):
    model: str
    version: str
    n: int
    stored_n: int
    """Verdicts that came from the ledger."""
    no_verdict: int
    kappa: float | None
    kappa_ci: tuple[float, float] | None
    difference: KappaDifference | None
    """From the first, on the items that both have judged."""
    cost_usd: float | None
    """What this run paid."""
    usd_per_item: float | None
    median_latency_ms: float | None


class GoldSetComparison(Document):
    metric: str
    segment: str
    scale: str
    gold_revision: str
    spent_n: int
    """Labelled items that may have shaped one of the versions, and are left out for all."""
    models: list[ComparedVersion]


class Tried(NamedTuple):
    evidence: Evidence
    row: ComparedVersion


def versions_for(pool: Pool, contenders: Sequence[Contender], kind: JudgeKind | None) -> list[JudgeVersion] | None:
    """None unless each of them has something to say about this gold set."""
    named = [each.kind for each in contenders if isinstance(each, JudgeVersion) and not each.is_outside]
    kinds = [kind] if kind else named or list(kinds_by_judge_id().values())
    own = next((each for each in kinds if pool.metric in each.metrics({})), None)
    versions = []
    for contender in contenders:
        version = (
            _with_model(pool, contender, own, may_be_outside=not kind) if isinstance(contender, str) else contender
        )
        if version is None or not (_has_judged(pool, version) or _could_judge(pool, version)):
            return None
        versions.append(version)
    return versions


def compare(pool: Pool, versions: Sequence[JudgeVersion], limit: int | None, asker: Asker) -> GoldSetComparison:
    subjects = [subject_in(pool, version) for version in versions]
    since = Standing.objects.filter(subject__in=[each.id for each in subjects]).aggregate(at=Max("labels_since"))["at"]
    spent = set[str]().union(*(spent_on(pool, version) for version in versions))
    labels = Evidence(subjects[0], Sample.of(pool), 0, since, spent)
    usable = sorted(pick.item for pick in labels.usable)
    chosen = random.Random(0).sample(usable, min(limit or len(usable), len(usable)))
    first, *others = [_try(pool, version, labels, chosen, asker) for version in versions]
    for other in others:
        other.row["difference"] = difference(first.evidence, other.evidence)
    return {
        "metric": pool.metric,
        "segment": pool.segment,
        "scale": "graded" if labels.gold.scale.is_graded else "nominal",
        "gold_revision": labels.gold.revision,
        "spent_n": labels.spent_n,
        "models": [each.row for each in (first, *others)],
    }


def _try(pool: Pool, version: JudgeVersion, labels: Evidence, item_pks: list[int], asker: Asker) -> Tried:
    subject = version.subject(pool.metric, pool.segment)
    known = stored_verdicts(subject, item_pks)
    missing = [pk for pk in item_pks if pk not in known] if _could_judge(pool, version) else []
    waves = asker.afresh(jobs_for(version, pool.metric, missing), f"Judging with {version.id}")
    gradings = {pk: grading for wave in waves for pk, grading in wave.items()}
    verdicts = known | {pk: verdict_on(pool.metric, grading) for pk, grading in gradings.items()}
    evidence = with_verdicts(labels, verdicts)
    if evidence.judged:
        count_attempt(pool, subject.id)
    costs = [each.cost_usd for each in verdicts.values() if each.calls and each.cost_usd is not None]
    row: ComparedVersion = {
        "model": version.model,
        "version": version.id,
        "n": len(evidence.judged),
        "stored_n": len(known),
        "no_verdict": len(item_pks) - len(evidence.judged),
        "kappa": kappa(evidence.ratings),
        "kappa_ci": kappa_interval(evidence.ratings),
        "difference": None,
        "cost_usd": total_cost([grading.cost_usd for grading in gradings.values()]) if gradings else 0.0,
        "usd_per_item": fmean(costs) if costs else None,
        "median_latency_ms": median_latency(verdicts.values()),
    }
    return Tried(evidence, row)


def _with_model(pool: Pool, model: str, kind: JudgeKind | None, *, may_be_outside: bool) -> JudgeVersion | None:
    """Our own judge with that model, unless only an imported judge of that name has verdicts here."""
    own = configured(kind, model) if kind else None
    if own:
        own = as_stored(own.with_model(model) if model == EMBEDDED_MODEL and not own.is_embedded else own)
    if not may_be_outside or (own and _has_judged(pool, own)):
        return own
    subjects = [each for each in Subject.objects.filter(membership__pool=pool) if model in {each.model, each.judge_id}]
    outside = [version for version in map(version_of, subjects) if version.is_outside and not version.score_maps]
    if len(outside) > 1:
        choices = ", ".join(version.id for version in outside)
        raise Invalid(f"Several imported versions go by {model[:100]!r}. Choose with --version: {choices}.")
    return outside[0] if outside else own


def _has_judged(pool: Pool, version: JudgeVersion) -> bool:
    return Subject.objects.filter(id=version.subject(pool.metric, pool.segment).id).exists()


def _could_judge(pool: Pool, version: JudgeVersion) -> bool:
    return version.runs_at(endpoint()) and pool.metric in version.kind.metrics({})
