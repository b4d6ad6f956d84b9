from typing import Annotated, Any

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from eirel.accounts.audit import audit
from eirel.values.inputs import Input, Name
from eirel.web.access import caller
from eirel.web.views import ApiView, json_body, json_response
from evals.decisions import estimates
from evals.validation import readings, runs
from evals.validation.disagreements import describe, disagreements
from evals.validation.evidence import Evidence
from evals.validation.records import subject_ref
from judges.files.outside_verdicts import MAX_VERDICTS, record_verdicts


class VerdictsRequest(Input):
    verdicts: Annotated[list[Any], Field(max_length=MAX_VERDICTS)]


class DisagreementsQuery(Input):
    limit: Annotated[int, Field(ge=1, le=200)] = 50
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    gold: Annotated[Name, Field(description="Only items of this gold class.")] = ""
    judge: Annotated[Name, Field(description="Only items that the judge put in this class.")] = ""


class ReadView(ApiView):
    scopes = ("evals:read",)


class JudgesView(ReadView):
    def get(self, request: Request) -> HttpResponse:
        return json_response(readings.collection())


class HistoryView(ReadView):
    def get(self, request: Request, subject: str) -> HttpResponse:
        return json_response(readings.history(readings.find_subject(subject)))


class EstimateView(ReadView):
    def get(self, request: Request, subject: str) -> HttpResponse:
        return json_response(estimates.estimate(Evidence.of(readings.find_subject(subject))))


class DisagreementsView(ApiView):
    scopes = ("evals:read", "content:read")
    # Annotators must stay blind to verdicts.
    admins_only = True

    def get(self, request: Request, subject: str) -> HttpResponse:
        asked = DisagreementsQuery.read(request.query_params.dict())
        evidence = Evidence.of(readings.find_subject(subject))
        rows, end = disagreements(evidence, asked.gold, asked.judge), asked.offset + asked.limit
        return json_response(
            {
                "subject": subject_ref(evidence.subject),
                "total": len(rows),
                "next_offset": end if end < len(rows) else None,
                "items": describe(evidence, rows[asked.offset : end]),
            }
        )


class ValidateView(ApiView):
    scopes = ("evals:write",)

    def post(self, request: Request, subject: str) -> HttpResponse:
        found = readings.find_subject(subject)
        runs.validate_on_request(found, caller(request).username)
        return json_response(readings.reading_of(found))


class VerdictsView(ApiView):
    scopes = ("evals:write",)

    def post(self, request: Request) -> HttpResponse:
        document = record_verdicts(VerdictsRequest.read(json_body(request)).verdicts).document()
        audit(caller(request).username, "verdicts_imported", added=document["accepted"])
        return json_response(document)
