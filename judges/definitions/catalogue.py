"""The stored versions, and the subjects that they stand behind."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from statistics import mode

import orjson
from django.db.models import Min, Q

from eirel.values.problems import NotFound
from judges.definitions.subjects import SubjectKey
from judges.definitions.versions import JudgeVersion
from judges.models import Subject, Verdict, Version

# The author of a version that follows from the settings.
ENVIRONMENT = "environment"
COORDINATES = ("judge_id", "model", "prompt_sha", "eval_ver")

Coordinates = tuple[str, ...]

_read = lru_cache(maxsize=64)(JudgeVersion.read)


@dataclass(frozen=True)
class Listed:
    version: JudgeVersion
    parent: str | None = None
    author: str = ""
    # None until it is first used.
    created_at: datetime | None = None


def coordinates_of(each: JudgeVersion | Subject | SubjectKey) -> Coordinates:
    """What a version and its subjects have in common."""
    return tuple(getattr(each, name) for name in COORDINATES)


def _at(each: JudgeVersion | Subject | SubjectKey) -> Q:
    return Q(**dict(zip(COORDINATES, coordinates_of(each), strict=True)))


def all_stored(version_ids: Iterable[str]) -> dict[str, JudgeVersion]:
    rows = Version.objects.filter(id__in=list(version_ids)).values_list("id", "definition")
    return {version_id: _read(text) for version_id, text in rows}


def stored(version_id: str) -> JudgeVersion | None:
    return all_stored([version_id]).get(version_id)


def each_as_stored(versions: Sequence[JudgeVersion]) -> list[JudgeVersion]:
    """Each version with the subjects that it has in this database. It writes nothing."""
    known = all_stored(version.id for version in versions)
    return [known.get(version.id) or _as_new(version) for version in versions]


def as_stored(version: JudgeVersion) -> JudgeVersion:
    return each_as_stored([version])[0]


def _as_new(version: JudgeVersion) -> JudgeVersion:
    """0.1.0 stored no endpoint, so its subjects are taken to be of the first one that is used afterwards."""
    if not version.endpoint or version.cascade:
        return version
    old = replace(version, keeps_old_subjects=True)
    subject_ids = list(Subject.objects.filter(_at(old)).values_list("id", flat=True))
    if not subject_ids:
        return version
    first = Version.objects.exclude(endpoint="").order_by("created_at").values_list("endpoint", flat=True).first()
    return old if first in {None, version.endpoint} and _usual_panel(subject_ids) == len(version.models) else version


def _usual_panel(subject_ids: list[str]) -> int:
    """In 0.1.0, the panels of one model shared their subjects with its single vote."""
    votes = Verdict.objects.filter(subject__in=subject_ids).order_by("-id").values_list("votes", flat=True)[:500]
    return mode([len(orjson.loads(each)) if each else 1 for each in votes] or [1])


def remember(version: JudgeVersion, author: str = ENVIRONMENT, parent: JudgeVersion | None = None) -> JudgeVersion:
    """Stores a version that is new. Grade with the one that this returns."""
    if known := stored(version.id):
        return known
    version = _as_new(version)
    row = Version(
        id=version.id,
        **dict(zip(COORDINATES, coordinates_of(version), strict=True)),
        endpoint=version.endpoint,
        definition=version.text,
        parent_id=remember(parent).id if parent and parent.id != version.id else None,
        author=author,
    )
    Version.objects.bulk_create([row], ignore_conflicts=True)
    return version


def outside_version(judge_id: str, model: str, prompt_sha: str, eval_ver: str) -> JudgeVersion:
    return JudgeVersion(judge_id, (model,), eval_ver, outside_prompt_sha=prompt_sha)


def version_of(subject: Subject | SubjectKey) -> JudgeVersion:
    """An outside version, if no stored one stands behind the subject."""
    text = Version.objects.filter(_at(subject)).order_by("-created_at").values_list("definition", flat=True).first()
    return _read(text) if text else outside_version(*coordinates_of(subject))


def subjects_of(version: JudgeVersion) -> list[Subject]:
    return list(Subject.objects.filter(_at(version)).order_by("metric", "segment"))


def listed_versions(unstored: Iterable[JudgeVersion] = ()) -> list[Listed]:
    """Those that are stored, the given ones, and one for each outside judge's version. Oldest first."""
    rows = Version.objects.order_by("created_at")
    listed = {row.id: Listed(_read(row.definition), row.parent_id, row.author, row.created_at) for row in rows}
    for version in unstored:
        listed.setdefault(version.id, Listed(version, author=ENVIRONMENT))
    known = {coordinates_of(each.version) for each in listed.values()}
    seen = Subject.objects.values_list(*COORDINATES).annotate(at=Min("first_seen"))
    outside = [Listed(outside_version(*row[:-1]), created_at=row[-1]) for row in seen if row[:-1] not in known]
    everything = [*listed.values(), *outside]
    return sorted(everything, key=lambda each: (each.version.judge_id, not each.created_at, each.created_at))


def derived_outside(own: Iterable[str]) -> set[Coordinates]:
    """Of the versions whose verdicts follow from an outside judge's. `own` are the judges that run here."""
    texts = Version.objects.exclude(judge_id__in=list(own)).values_list("definition", flat=True)
    return {coordinates_of(version) for version in map(_read, texts) if version.score_maps}


def prompt_first_seen(prompt_sha: str, judge_id: str) -> datetime | None:
    """With any model, endpoint or segment."""
    same = {"prompt_sha": prompt_sha, "judge_id": judge_id}
    times = (
        Version.objects.filter(**same).aggregate(at=Min("created_at"))["at"],
        Subject.objects.filter(**same).aggregate(at=Min("first_seen"))["at"],
    )
    return min(filter(None, times), default=None)


def unknown_version(version_id: str) -> NotFound:
    return NotFound(f"There is no version {version_id[:40]!r}. `versions` lists them.")
