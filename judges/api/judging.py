"""The synchronous judge routes."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from eirel.runtime.event_loop import in_database_thread, off_loop_if_large
from eirel.web.views import LoopView, json_body, json_response
from judges.composite.score import CompositeRequest, composite
from judges.grading import live
from judges.grading.calls import BUILT_IN_JUDGES, Judge, find_judge
from judges.models import Purpose


class JudgeView(LoopView):
    scopes = ("judge:call",)
    judge: Judge

    async def post(self, request: HttpRequest) -> HttpResponse:
        return await self.answer(self.judge, request)

    async def answer(self, judge: Judge, request: HttpRequest) -> HttpResponse:
        call = await off_loop_if_large(len(request.body), lambda: judge.call(json_body(request), Purpose.LIVE))
        return json_response(await live.answer(call))


class EvalView(JudgeView):
    judge = BUILT_IN_JUDGES["eval"]


class MultiView(JudgeView):
    judge = BUILT_IN_JUDGES["multi"]


class PairwiseView(JudgeView):
    judge = BUILT_IN_JUDGES["pairwise"]


class TaskView(JudgeView):
    judge = BUILT_IN_JUDGES["task"]


class RubricView(JudgeView):
    async def post(self, request: HttpRequest, name: str = "") -> HttpResponse:
        return await self.answer(await in_database_thread(find_judge, f"rubric/{name}"), request)


class CompositeView(LoopView):
    scopes = ("judge:call",)

    async def post(self, request: HttpRequest) -> HttpResponse:
        return await off_loop_if_large(len(request.body), self.score, request)

    def score(self, request: HttpRequest) -> HttpResponse:
        return json_response(composite(CompositeRequest.read(json_body(request)), settings.MIN_TURN_COST_USD))
