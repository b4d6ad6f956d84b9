"""The synchronous judge routes."""

from typing import Annotated, Any

from django.conf import settings
from django.http import HttpRequest
from pydantic import Field

from eirel.runtime.event_loop import off_loop_if_large
from eirel.web.operations import PROVIDER_PROBLEMS, Json, Operation
from eirel.web.views import LoopView, judged_body
from judges.composite.score import CompositeRequest, CompositeScore, composite
from judges.grading import live
from judges.grading.calls import shape_of
from judges.grading.current import current_judge
from judges.grading.requests import EvalRequest, JudgeRequest, MultiRequest, PairwiseRequest, RubricRequest, TaskRequest
from judges.grading.responses import (
    EvalVerdict,
    MultiVerdict,
    PairwiseVerdict,
    RubricVerdict,
    TaskVerdict,
    respond_to_oversize,
)
from judges.models import Purpose

PROBLEMS = (*PROVIDER_PROBLEMS, "conflict")
RIGHT, WRONG = "The capital is Canberra.", "It is Sydney."
ATTESTED = {"latency_ms": 1200, "latency_budget_ms": 10_000, "cost_usd": 0.002}


def example(*answers: str, **fields: Any) -> dict[str, Any]:
    bundle = {"question": "What is the capital of Australia?", "answers": [*answers]}
    return {"bundle": bundle, "expected_answer": "Canberra", **fields}


class JudgeView(LoopView):
    scopes = ("judge:call",)

    async def answer(self, name: str, request: HttpRequest) -> Json[Any]:
        if getattr(request, "is_oversize", False):
            return Json(respond_to_oversize(name))
        size = len(request.body)
        body, read = await off_loop_if_large(size, self.read, name, request)
        judge = await current_judge(name, read.version, read.panel)
        return Json(await live.answer(await off_loop_if_large(size, judge.call_of, read, body, Purpose.LIVE)))

    def read(self, name: str, request: HttpRequest) -> tuple[Any, JudgeRequest]:
        body = judged_body(request)
        return body, shape_of(name).read(body)


class EvalView(JudgeView):
    @Operation(
        "Judges",
        "judge_eval",
        "Grade an answer against a reference",
        request=EvalRequest,
        example=example(RIGHT, segment="geography"),
        problems=PROBLEMS,
    )
    async def post(self, request: HttpRequest) -> Json[EvalVerdict]:
        """It takes one answer, and needs `expected_answer` or `expected_claims`."""
        return await self.answer("eval", request)


class MultiView(JudgeView):
    answers_oversize = True

    @Operation(
        "Judges",
        "judge_multi",
        "Score grounding, retrieval and safety",
        request=MultiRequest,
        example=example(RIGHT, applicable_metrics=["grounded_correctness"]),
        problems=PROBLEMS,
    )
    async def post(self, request: HttpRequest) -> Json[MultiVerdict]:
        """If the content is too long or stops the judge, the gated scores are 0 and named in `abstained`."""
        return await self.answer("multi", request)


class PairwiseView(JudgeView):
    @Operation(
        "Judges",
        "judge_pairwise",
        "Compare two answers",
        request=PairwiseRequest,
        example=example(RIGHT, WRONG, swap=True),
        problems=PROBLEMS,
    )
    async def post(self, request: HttpRequest) -> Json[PairwiseVerdict]:
        """The first answer is A, and the second is B."""
        return await self.answer("pairwise", request)


class TaskView(JudgeView):
    answers_oversize = True

    @Operation(
        "Judges",
        "judge_task",
        "Run every judge on one answer, and score it",
        request=TaskRequest,
        example=example(RIGHT, baseline_answer=WRONG, swap=True, **ATTESTED),
        problems=PROBLEMS,
    )
    async def post(self, request: HttpRequest) -> Json[TaskVerdict]:
        """A judge that the content stops gives its worst result, and names it in `abstained`. An outage is an error."""
        return await self.answer("task", request)


class RubricView(JudgeView):
    @Operation(
        "Rubric judges",
        "judge_rubric",
        "Grade an answer or a pair by a rubric",
        request=RubricRequest,
        example=example(RIGHT),
        problems=PROBLEMS,
    )
    async def post(
        self, request: HttpRequest, name: Annotated[str, Field(description="Your own rubric judge, or a ready one.")]
    ) -> Json[RubricVerdict]:
        """It needs a provider: the embedded judge cannot follow a rubric."""
        return await self.answer(f"rubric/{name[:110]}", request)


class CompositeView(LoopView):
    scopes = ("judge:call",)

    @Operation(
        "Judges",
        "score_composite",
        "Combine verdicts into a score",
        request=CompositeRequest,
        example={"outcome": "correct", "candidate_response": RIGHT, "pairwise_preference_score": 1.0, **ATTESTED},
    )
    async def post(self, request: HttpRequest) -> Json[CompositeScore]:
        """It calls no provider, and records nothing."""
        return await off_loop_if_large(len(request.body), self.score, request)

    def score(self, request: HttpRequest) -> Json[CompositeScore]:
        return Json(composite(CompositeRequest.read(judged_body(request)), settings.MIN_TURN_COST_USD))
