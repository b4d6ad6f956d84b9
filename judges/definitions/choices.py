"""Which version of each judge is in use.

It is the one that the environment describes, until an admin picks another. A pick is kept together with the
environment that it was made in, so it says nothing to a process that runs with other settings.
"""

import time
from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from eirel.accounts.audit import audit
from eirel.values.problems import Problem
from judges.definitions import catalogue
from judges.definitions.catalogue import Coordinates, Listed, coordinates_of, each_as_stored, remember
from judges.definitions.declarations import all_scales, scale_of
from judges.definitions.environment import configured, endpoint, environment_digest, with_panel
from judges.definitions.kinds import BUILT_IN_KINDS, JudgeKind, RubricKind
from judges.definitions.scales import number_label
from judges.definitions.versions import MAX_PANEL, JudgeVersion
from judges.models import Choice, Environment, Rubric, Subject, Verdict

# How long a web process may go by what it last read. A change waits this long before it says that it is done.
SETTLING_SECONDS = 0.5
# Where the pick of an outside judge's version is kept, since no setting bears on it.
ANYWHERE = ""


class CannotRun(Problem):
    def __init__(self, version: JudgeVersion) -> None:
        if version.is_outside:
            cause = "is known only by its verdicts, so it cannot be run here"
        elif version.endpoint and version.endpoint != endpoint():
            cause = f"belongs to {version.endpoint}. Point EIREL_EVAL_JUDGE_BASE_URL there to run it"
        elif dropped := dropped_labels(version):
            cause = f"can give {dropped[0]!r}, which its metric no longer takes"
        else:
            cause = "needs the rules of another release"
        super().__init__(409, "conflict", f"The version {version.id} {cause}.")


def dropped_labels(version: JudgeVersion) -> list[str]:
    """What an old version of a rubric judge can give, and its metric no longer takes."""
    if not (terms := version.rubric):
        return []
    scale, (low, high) = scale_of(terms.metric), terms.bounds or (0, 0)
    numbers = [low, high, low + (high - low) / 7] if terms.bounds else []
    return [label for label in (*terms.labels, *map(number_label, numbers)) if not scale.takes(label)]


def can_run(version: JudgeVersion) -> bool:
    return version.runs_at(endpoint()) and not dropped_labels(version)


def check_runs(version: JudgeVersion) -> None:
    if not can_run(version):
        raise CannotRun(version)


def rubric_version(rubric: Rubric) -> JudgeVersion:
    return configured(RubricKind(rubric.terms(rubric.known_scale())), rubric.model)


def configured_versions() -> list[JudgeVersion]:
    rubrics = list(Rubric.objects.order_by("id"))
    scales = all_scales() if rubrics else {}
    own = [configured(RubricKind(rubric.terms(scales.get(rubric.metric))), rubric.model) for rubric in rubrics]
    return [*map(configured, BUILT_IN_KINDS.values()), *own]


def kinds_by_judge_id() -> dict[str, JudgeKind]:
    return {version.judge_id: version.kind for version in configured_versions()}


def each_in_use(defaults: Sequence[JudgeVersion]) -> list[JudgeVersion]:
    """Takes the versions that the environment describes."""
    picks = Choice.objects.filter(judge_id__in=[each.judge_id for each in defaults], environment=environment_digest())
    picked = map(_without_stale_cascade, catalogue.all_stored(picks.values_list("version_id", flat=True)).values())
    runnable = {version.judge_id: version for version in picked if can_run(version)}
    return [runnable.get(version.judge_id, version) for version in each_as_stored(defaults)]


def _without_stale_cascade(version: JudgeVersion) -> JudgeVersion:
    """A threshold was fitted to its own release's embedded rules. The judge behind it, perhaps tuned, stays in use."""
    if version.cascade and not version.cascade.first.runs_at(endpoint()):
        return catalogue.as_stored(version.changed(cascade=None))
    return version


def versions_in_use() -> dict[str, JudgeVersion]:
    """By judge id, outside judges included."""
    own = {version.judge_id: version for version in each_in_use(configured_versions())}
    return _outside_in_use([*own]) | own


def _outside_in_use(own: list[str]) -> dict[str, JudgeVersion]:
    """The one that gave the latest verdict, or else a pick that no new version has come after."""
    latest = Verdict.objects.filter(subject=OuterRef("pk")).order_by("-id").values("id")[:1]
    subjects = list(Subject.objects.exclude(judge_id__in=own).annotate(latest=Subquery(latest)))
    if not subjects:
        return {}
    derived = catalogue.derived_outside(own)
    found: dict[str, JudgeVersion] = {}
    first_seen: dict[Coordinates, datetime] = {}
    for subject in sorted(subjects, key=lambda subject: subject.latest or 0):
        if (key := coordinates_of(subject)) not in derived:
            found[subject.judge_id] = catalogue.outside_version(*key)
            first_seen[key] = min(subject.first_seen, first_seen.get(key, subject.first_seen))
    picks = [
        pick.version_id
        for pick in Choice.objects.filter(environment=ANYWHERE)
        if not any(key[0] == pick.judge_id and at > pick.at for key, at in first_seen.items())
    ]
    return found | {version.judge_id: version for version in catalogue.all_stored(picks).values()}


def behind_subjects_in_use(subjects: Iterable[Subject]) -> dict[str, JudgeVersion]:
    """By subject id, for the subjects of a version in use, or of a panel that a request can make of one."""
    versions = versions_in_use().values()
    panels = [with_panel(version, size) for version in versions for size in range(1, MAX_PANEL + 1)]
    subjects = list(subjects)
    models = {(subject.judge_id, subject.model) for subject in subjects}
    wanted = each_as_stored([each for each in panels if len(each.models) > 1 and (each.judge_id, each.model) in models])
    by_coordinates = {coordinates_of(version): version for version in [*wanted, *versions]}
    return {each.id: version for each in subjects if (version := by_coordinates.get(coordinates_of(each)))}


def all_versions() -> list[Listed]:
    return catalogue.listed_versions(each_as_stored(configured_versions()))


def find_version(version_id: str) -> JudgeVersion:
    if version := catalogue.stored(version_id):
        return version
    for each in all_versions():
        if each.version.id == version_id:
            return each.version
    raise catalogue.unknown_version(version_id)


@transaction.atomic
def use(version: JudgeVersion, actor: str) -> None:
    """Once it has been committed and has returned, every process grades with this version."""
    # A command is often run without the service's variables, and its pick is still meant for the service.
    endpoints = {environment_digest(): endpoint(), **dict(Environment.objects.values_list("digest", "endpoint"))}
    environments = [digest for digest, host in endpoints.items() if version.runs_at(host)]
    if version.is_outside and version.judge_id not in kinds_by_judge_id():
        environments = [ANYWHERE]
    if not environments or dropped_labels(version):
        raise CannotRun(version)
    remember(version, "" if version.is_outside else catalogue.ENVIRONMENT)
    pick = {"version_id": version.id, "author": actor, "at": timezone.now()}
    for environment in environments:
        Choice.objects.update_or_create(pick, judge_id=version.judge_id, environment=environment)
    audit(actor, "version_used", judge_id=version.judge_id, version=version.id)
    settle()


def settle() -> None:
    transaction.on_commit(lambda: time.sleep(SETTLING_SECONDS))


@transaction.atomic
def note_environment() -> None:
    """For the start of the service. Settings that have changed since the last one are a new choice."""
    digest = environment_digest()
    if not Environment.objects.filter(digest=digest).exists():
        Choice.objects.exclude(environment__in=[digest, ANYWHERE]).delete()
        Environment.objects.all().delete()
        Environment.objects.bulk_create([Environment(digest=digest, endpoint=endpoint())], ignore_conflicts=True)
    for version in configured_versions():
        remember(version)
