from typing import Annotated, Any, Literal

from pydantic import Field
from rest_framework.request import Request

from annotation.labels import labelling, skips
from annotation.queue import leases
from eirel.values.documents import Document
from eirel.values.inputs import Input, Name, Segment, documented_as
from eirel.values.receipts import ReceiptDocument
from eirel.web.access import caller, may_curate_labels
from eirel.web.operations import Json, Operation
from eirel.web.views import ApiView, json_body


class ClaimRequest(Input):
    k: Annotated[int, Field(ge=1, strict=True, description="How many items. Above 200 it is capped.")]
    strategy: Literal["starved_segments", "hard_cases"]
    segment: Annotated[Segment, Field(description="Absent or empty means every segment.")] = ""


class ReleaseRequest(Input):
    req_ids: Annotated[list[Name], Field(max_length=10_000, fail_fast=True)]


class OutcomesRequest(Input):
    outcomes: Annotated[
        list[Annotated[Any, documented_as(labelling.SubmittedLabel)]], Field(max_length=labelling.MAX_OUTCOMES)
    ]


class SkipRequest(Input):
    skips: Annotated[list[Annotated[Any, documented_as(skips.SubmittedSkip)]], Field(max_length=labelling.MAX_OUTCOMES)]


class Released(Document):
    released: int


class ClaimView(ApiView):
    scopes = ("quality:write", "content:read")

    @Operation(
        "Annotation",
        "claim_items",
        "Lease items to label",
        request=ClaimRequest,
        example={"k": 10, "strategy": "starved_segments"},
        problems=("feature_absent",),
    )
    def post(self, request: Request) -> Json[leases.ClaimDocument]:
        """Nobody else is offered them until the lease ends. They show no verdict and no other person's label.

        Label them in the order given: one that is passed over counts as skipped.
        """
        leases.require_queue()
        asked = ClaimRequest.read(json_body(request))
        return Json(leases.claim(caller(request), asked.k, asked.strategy, asked.segment).document())


class ReleaseView(ApiView):
    scopes = ("quality:write",)

    @Operation(
        "Annotation", "release_items", "Give leases back", request=ReleaseRequest, example={"req_ids": ["capital-1"]}
    )
    def post(self, request: Request) -> Json[Released]:
        """It ends only your own leases. Submitting a label does not release its item."""
        asked = ReleaseRequest.read(json_body(request))
        return Json({"released": leases.release(caller(request), asked.req_ids)})


class SkipView(ApiView):
    scopes = ("quality:write",)

    @Operation(
        "Annotation",
        "skip_items",
        "Skip items",
        request=SkipRequest,
        example={"skips": [{"req_id": "capital-1", "note": "Needs a geographer."}]},
    )
    def post(self, request: Request) -> Json[ReceiptDocument]:
        """Each item is released, and goes to another person. Until one labels it, it counts against certification."""
        return Json(skips.skip(SkipRequest.read(json_body(request)).skips, caller(request)).document())


class OutcomesView(ApiView):
    scopes = ("quality:write",)

    @Operation(
        "Annotation",
        "submit_labels",
        "Submit labels",
        request=OutcomesRequest,
        example={"outcomes": [{"req_id": "capital-1", "label": "correct"}]},
    )
    def post(self, request: Request) -> Json[ReceiptDocument]:
        """A bad row is listed in `rejected`, and the others are kept. A new label supersedes your earlier one."""
        rows, name = OutcomesRequest.read(json_body(request)).outcomes, caller(request).username
        return Json(labelling.submit(rows, name, may_curate=may_curate_labels(request)).document())
