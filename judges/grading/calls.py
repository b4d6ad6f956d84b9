"""A call is one request to a judge, however it arrived: over HTTP, in a batch or from a file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from eirel.values.problems import Invalid, NotFound
from judges.definitions.catalogue import remember
from judges.definitions.choices import check_runs, each_in_use, find_version, rubric_version
from judges.definitions.environment import configured, with_panel
from judges.definitions.kinds import EVAL, MULTI, PAIRWISE, JudgeKind
from judges.definitions.rubrics import find_rubric
from judges.definitions.versions import JudgeVersion
from judges.grading.jobs import Grading, Job, grade, together
from judges.grading.requests import (
    EvalRequest,
    JudgeRequest,
    MultiRequest,
    PairwiseRequest,
    RubricRequest,
    TaskRequest,
    unknown_keys,
)
from judges.provider.asking import TimeLimit

# A task asks three judges, and each of the others one.
BUILT_IN: dict[str, tuple[type[JudgeRequest], tuple[JudgeKind, ...]]] = {
    "eval": (EvalRequest, (EVAL,)),
    "multi": (MultiRequest, (MULTI,)),
    "pairwise": (PairwiseRequest, (PAIRWISE,)),
    "task": (TaskRequest, (EVAL, MULTI, PAIRWISE)),
}


@dataclass(slots=True)
class JudgeCall:
    request: JudgeRequest
    jobs: list[Job]
    unknown_keys: list[str]

    async def grade(self, time_limit: TimeLimit) -> list[Grading]:
        return await together([grade(job, time_limit) for job in self.jobs])


@dataclass(frozen=True)
class Judge:
    """A judge as it was when it was looked up. A later switch of version does not reach it."""

    shape: type[JudgeRequest]
    # By judge id.
    versions: Mapping[str, JudgeVersion]
    _variants: dict[tuple[str, int | None], "Judge"] = field(default_factory=dict, compare=False)

    @property
    def version(self) -> JudgeVersion:
        return next(iter(self.versions.values()))

    @property
    def version_ids(self) -> list[str]:
        return [version.id for version in self.versions.values()]

    @property
    def kind(self) -> JudgeKind:
        return self.version.kind

    def call(self, body: Any, purpose: str) -> JudgeCall:
        """It may use the database, if the body names a version or a panel."""
        request = self.shape.read(body)
        return self.asked_by(request).call_of(request, body, purpose)

    def call_of(self, request: JudgeRequest, body: Any, purpose: str) -> JudgeCall:
        return JudgeCall(request, request.jobs(self.versions, purpose), unknown_keys(body))

    def asked_by(self, request: JudgeRequest) -> "Judge":
        asked = (request.version, request.panel)
        if asked == ("", None):
            return self
        if asked not in self._variants:
            self._variants[asked] = self.naming(request.version).with_panel(request.panel).each(remember)
        return self._variants[asked]

    def naming(self, *version_ids: str) -> "Judge":
        versions = dict(self.versions)
        for version_id in filter(None, version_ids):
            try:
                version = find_version(version_id)
            except NotFound as unknown:
                raise Invalid(f"version: {unknown.detail}") from None
            if version.judge_id not in versions:
                raise Invalid(f"version: {version.id} is one of {version.judge_id}, not of {' or '.join(versions)}")
            check_runs(version)
            versions[version.judge_id] = version
        return Judge(self.shape, versions)

    def with_panel(self, size: int | None) -> "Judge":
        return self.each(lambda version: with_panel(version, size)) if size else self

    def each(self, change: Callable[[JudgeVersion], JudgeVersion]) -> "Judge":
        return _judge(self.shape, map(change, self.versions.values()))


def _judge(shape: type[JudgeRequest], versions: Iterable[JudgeVersion]) -> Judge:
    return Judge(shape, {version.judge_id: version for version in versions})


def shape_of(name: str) -> type[JudgeRequest]:
    return BUILT_IN[name][0] if name in BUILT_IN else RubricRequest


def configured_judge(name: str) -> Judge:
    """A built-in judge as the environment describes it, without the database."""
    shape, kinds = BUILT_IN[name]
    return _judge(shape, map(configured, kinds))


def judge_in_use(name: str) -> Judge:
    """A built-in judge, or a rubric judge as NAME or rubric/NAME."""
    if name in BUILT_IN:
        shape, kinds = BUILT_IN[name]
        return _judge(shape, each_in_use([*map(configured, kinds)]))
    if rubric := find_rubric(name.removeprefix("rubric/")):
        return _judge(RubricRequest, each_in_use([rubric_version(rubric)]))
    raise NotFound(f"There is no judge named {name[:110]!r}. Use {', '.join(BUILT_IN)} or a rubric judge.")


def find_judge(name: str, *version_ids: str) -> Judge:
    """With the named versions, or else those in use. It stores any that are new."""
    return judge_in_use(name).naming(*version_ids).each(remember)
