"""A call is one request to a judge, however it arrived: over HTTP, in a batch or from a file."""

from dataclasses import dataclass
from typing import Any

from eirel.problems import NotFound
from judges.grading import Grading, Job, grade, together
from judges.models import Rubric
from judges.provider.asking import Patience
from judges.requests import (
    EvalRequest,
    JudgeRequest,
    MultiRequest,
    PairwiseRequest,
    RubricRequest,
    TaskRequest,
)
from judges.roles import EVAL, MULTI, PAIRWISE, Role, RubricRole


@dataclass(slots=True)
class Call:
    request: JudgeRequest
    jobs: list[Job]

    async def grade(self, patience: Patience) -> list[Grading]:
        return await together([grade(job, patience) for job in self.jobs])


@dataclass(frozen=True)
class Judge:
    shape: type[JudgeRequest]
    role: Role

    def call(self, body: Any, purpose: str) -> Call:
        request = self.shape.read(body)
        return Call(request, request.jobs(self.role, purpose))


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
        return Judge(RubricRequest, rubric_role(rubric))
    raise NotFound(f"There is no judge named {name[:110]!r}. Use {', '.join(BUILT_IN_JUDGES)} or a rubric judge.")


def rubric_role(rubric: Rubric) -> RubricRole:
    return RubricRole(rubric.name, rubric.metric, rubric.labels, rubric.rubric)


def roles_by_judge_id() -> dict[str, Role]:
    roles = [EVAL, MULTI, PAIRWISE, *map(rubric_role, Rubric.objects.all())]
    return {role.judge_id: role for role in roles}
