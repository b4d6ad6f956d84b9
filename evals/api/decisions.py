"""The routes that say what the traffic scores. Watching one move would show an annotator a verdict."""

from typing import Annotated

from pydantic import Field
from rest_framework.request import Request

from eirel.values.documents import Document
from eirel.values.inputs import Name
from eirel.values.problems import Invalid
from eirel.web.access import caller, is_admin, scopes_of
from eirel.web.operations import Json, Operation
from eirel.web.views import ApiView, json_body
from evals.decisions import asking, composites, estimates
from evals.decisions.ranking import Ranking, ranking
from evals.decisions.regressions import Listing, Regressions, WorseCase
from evals.decisions.study import Scope, study_of
from evals.decisions.versus import Duel, Versus, VersusQuery
from evals.validation.readings import find_subject

SubjectId = Annotated[str, Field(description="A `subject.id` from `GET /tt/api/v1/evals/judges`.")]


class RankingQuery(Scope):
    batch: Annotated[Name, Field(description="Rank this task batch on its composite instead.")] = ""


class ListedVersusQuery(Listing, VersusQuery):
    pass


class VersusWithCases(Versus):
    worse_n: int | None
    """How many cases got worse. Null unless the caller is an admin with `content:read`."""
    worse: list[WorseCase] | None
    """One page of them, the greatest fall first."""


class AskRequest(Scope):
    baseline: Annotated[Name, Field(description="With `candidate`, ask for a comparison, not the ranking.")] = ""
    candidate: Name = ""
    margin: Annotated[float, Field(ge=0)] | None = None
    labels: Annotated[int, Field(ge=1, le=asking.MOST_LABELS)] | None = None
    """By default, `labels_needed` for a comparison, and 25 for each candidate of a ranking."""


class Asked(Document):
    asked: int
    """The labels that the queue now asks for. This replaces an earlier, unfinished ask."""


class DecisionView(ApiView):
    scopes = ("evals:read",)
    reveals_verdicts = True


class EstimateView(DecisionView):
    @Operation("Decisions", "estimate", "The score and class shares, corrected", query=estimates.EstimateQuery)
    def get(self, request: Request, subject: SubjectId) -> Json[estimates.Estimate]:
        asked = estimates.EstimateQuery.read(request.query_params.dict())
        return Json(estimates.estimate(study_of(find_subject(subject)), asked))


class TrendView(DecisionView):
    @Operation("Decisions", "trend", "The score of each day or week", query=estimates.TrendQuery)
    def get(self, request: Request, subject: SubjectId) -> Json[estimates.Trend]:
        asked = estimates.TrendQuery.read(request.query_params.dict())
        return Json(estimates.trend(study_of(find_subject(subject)), asked))


class RankingView(DecisionView):
    @Operation(
        "Decisions", "ranking", "The candidates, best first", query=RankingQuery, problems=("payload_too_large",)
    )
    def get(self, request: Request, subject: SubjectId) -> Json[Ranking]:
        asked, found = RankingQuery.read(request.query_params.dict()), find_subject(subject)
        if not asked.batch:
            return Json(ranking(study_of(found), asked))
        if asked.since or asked.until or asked.label:
            raise Invalid("batch: is ranked whole, so leave out since, until and label")
        return Json(composites.composite_ranking(composites.task_batch(asked.batch)))


class VersusView(DecisionView):
    @Operation("Decisions", "versus", "Whether a candidate is worse than a baseline", query=ListedVersusQuery)
    def get(self, request: Request, subject: SubjectId) -> Json[VersusWithCases]:
        """The decision stays valid when it is read again after every few labels."""
        asked = ListedVersusQuery.read(request.query_params.dict())
        duel = Duel(study_of(find_subject(subject)), asked)
        document: VersusWithCases = {**duel.document(), "worse_n": None, "worse": None}
        if is_admin(request) and "content:read" in scopes_of(request):
            found = Regressions(duel, asked.part)
            document["worse_n"] = len(found.worse)
            document["worse"] = found.describe(found.worse[asked.offset :][: asked.limit], caller(request).username)
        return Json(document)


class AskView(ApiView):
    scopes = ("evals:write",)

    @Operation(
        "Decisions",
        "ask_for_labels",
        "Ask for the labels that settle it",
        request=AskRequest,
        example={"labels": 50},
        problems=("feature_absent", "payload_too_large"),
    )
    def post(self, request: Request, subject: SubjectId) -> Json[Asked]:
        """The queue offers them first, each with a known chance. Annotators see no candidate."""
        asked, found, actor = AskRequest.read(json_body(request)), find_subject(subject), caller(request).username
        if asked.baseline or asked.candidate:
            comparison = VersusQuery.read(asked.model_dump())
            return Json({"asked": asking.ask_for_versus(found, comparison, actor, asked.labels)})
        return Json({"asked": asking.ask_for_ranking(found, asked, actor, asked.labels)})
