from typing import Annotated, Any, Literal

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from annotation.labels import labelling
from annotation.queue import leases
from eirel.values.inputs import Input, Name, Segment
from eirel.web.access import caller, is_admin
from eirel.web.views import ApiView, json_body, json_response


class ClaimRequest(Input):
    k: Annotated[int, Field(ge=1, strict=True, description="How many items. Above 200 it is capped.")]
    strategy: Literal["starved_segments", "hard_cases"]
    segment: Annotated[Segment, Field(description="Absent or empty means every segment.")] = ""


class ReleaseRequest(Input):
    req_ids: Annotated[list[Name], Field(max_length=10_000, fail_fast=True)]


class OutcomesRequest(Input):
    outcomes: Annotated[list[Any], Field(max_length=labelling.MAX_OUTCOMES)]


class ClaimView(ApiView):
    scopes = ("quality:write", "content:read")

    def post(self, request: Request) -> HttpResponse:
        leases.require_queue()
        asked = ClaimRequest.read(json_body(request))
        return json_response(leases.claim(caller(request), asked.k, asked.strategy, asked.segment).document())


class ReleaseView(ApiView):
    scopes = ("quality:write",)

    def post(self, request: Request) -> HttpResponse:
        asked = ReleaseRequest.read(json_body(request))
        return json_response({"released": leases.release(caller(request), asked.req_ids)})


class OutcomesView(ApiView):
    scopes = ("quality:write",)

    def post(self, request: Request) -> HttpResponse:
        rows, name = OutcomesRequest.read(json_body(request)).outcomes, caller(request).username
        return json_response(labelling.submit(rows, name, may_name_others=is_admin(request)).document())
