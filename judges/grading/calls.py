"""A call is one request to a judge, however it arrived: over HTTP, in a batch or from a file."""

from dataclasses import dataclass
from typing import Any

from eirel.values.problems import NotFound
from judges.definitions.kinds import EVAL, MULTI, PAIRWISE, JudgeKind
from judges.definitions.rubrics import rubric_kind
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
from judges.models import Rubric
from judges.provider.asking import TimeLimit


@dataclass(slots=True)
class JudgeCall:
    request: JudgeRequest
    jobs: list[Job]
    unknown_keys: list[str]

    async def grade(self, time_limit: TimeLimit) -> list[Grading]:
        return await together([grade(job, time_limit) for job in self.jobs])


@dataclass(frozen=True)
class Judge:
    shape: type[JudgeRequest]
    role: JudgeKind

    def call(self, body: Any, purpose: str) -> JudgeCall:
        request = self.shape.read(body)
        return JudgeCall(request, request.jobs(self.role, purpose), unknown_keys(body))


BUILT_IN_JUDGES = {
    "eval": Judge(EvalRequest, EVAL),
    "multi": Judge(MultiRequest, MULTI),
    "pairwise": Judge(PairwiseRequest, PAIRWISE),
    "task": Judge(TaskRequest, EVAL),
}


def find_judge(name: str) -> Judge:
    """A built-in role, or a rubric judge as NAME or rubric/NAME."""
    if name in BUILT_IN_JUDGES:
        return BUILT_IN_JUDGES[name]
    if rubric := Rubric.objects.filter(name=name.removeprefix("rubric/")).first():
        return Judge(RubricRequest, rubric_kind(rubric))
    raise NotFound(f"There is no judge named {name[:110]!r}. Use {', '.join(BUILT_IN_JUDGES)} or a rubric judge.")
