from typing import Annotated, Any, Literal

from pydantic import Field
from rest_framework.request import Request

from eirel.accounts.audit import audit
from eirel.values.documents import Document
from eirel.values.inputs import Input, Name, documented_as
from eirel.values.receipts import ReceiptDocument
from eirel.web.access import caller, is_blind
from eirel.web.operations import Json, Operation
from eirel.web.views import ApiView, json_body
from evals.validation import disagreements, history, readings, runs
from evals.validation.parts import Part
from evals.validation.records import SubjectRef, subject_ref
from judges.files.outside_verdicts import MAX_VERDICTS, record_verdicts
from judges.files.verdicts import VerdictRow

SubjectId = Annotated[str, Field(description="A `subject.id` from the list of judges.")]
Offset = Annotated[int, Field(ge=0, lt=2**31, description="How many to skip.")]

VERDICT_EXAMPLE = {
    "item_id": "capital-1",
    "judge": "my-judge",
    "label": "correct",
    "confidence": 0.9,
    "item": {
        "question": "What is the capital of Australia?",
        "answers": ["The capital of Australia is Canberra."],
        "expected_answer": "Canberra",
        "segment": "geography",
    },
}


class OutsideVerdict(VerdictRow):
    item: dict[str, Any] | None = None
    """The columns of an items file, for an item that is not in the ledger yet."""


class VerdictsRequest(Input):
    verdicts: Annotated[list[Annotated[Any, documented_as(OutsideVerdict)]], Field(max_length=MAX_VERDICTS)]


class HistoryQuery(Input):
    limit: Annotated[int, Field(ge=1, le=history.MAX_PAGE)] = history.PAGE
    offset: Offset = 0


class DisagreementsQuery(Input):
    limit: Annotated[int, Field(ge=1, le=200)] = 50
    offset: Offset = 0
    gold: Annotated[Name, Field(description="Only items of this gold class.")] = ""
    judge: Annotated[Name, Field(description="Only items that the judge put in this class.")] = ""
    part: Annotated[
        Literal["open", "sealed"] | None, Field(description="Only this part, which leaves the other unspent.")
    ] = None


class Disagreements(Document):
    subject: SubjectRef
    total: int
    next_offset: int | None
    items: list[disagreements.Disagreement]
    """The judge's most confident mistakes first. On a graded scale, its widest."""


class ReadView(ApiView):
    scopes = ("evals:read",)


class JudgesView(ReadView):
    @Operation("Evals", "list_subjects", "Read every subject's standing")
    def get(self, request: Request) -> Json[readings.Readings]:
        """Sorted by judge, metric, segment and version. Those who label get each `state`, and no measured figure."""
        return Json(readings.collection(is_blind=is_blind(request)))


class HistoryView(ReadView):
    @Operation("Evals", "read_history", "Read a subject's history", query=HistoryQuery)
    def get(self, request: Request, subject: SubjectId) -> Json[history.History]:
        """Its promotions and demotions, and the record of each run. Those who label get no measured figure."""
        asked, found = HistoryQuery.read(request.query_params.dict()), readings.find_subject(subject)
        return Json(history.history(found, asked.limit, asked.offset, is_blind=is_blind(request)))


class DisagreementsView(ApiView):
    scopes = ("evals:read", "content:read")
    admins_only = True
    reveals_verdicts = True

    @Operation("Evals", "list_disagreements", "List where a judge and people differ", query=DisagreementsQuery)
    def get(self, request: Request, subject: SubjectId) -> Json[Disagreements]:
        """Reading it spends today's labelled cases: they cannot validate a prompt that is first seen afterwards.

        With `part=open` it spends only the open third.
        """
        asked, found = DisagreementsQuery.read(request.query_params.dict()), readings.find_subject(subject)
        parts, end = [Part(asked.part)] if asked.part else list(Part), asked.offset + asked.limit
        listing = disagreements.look_at(found, parts, caller(request).username, asked.gold, asked.judge)
        return Json(
            {
                "subject": subject_ref(found),
                "total": len(listing),
                "next_offset": end if end < len(listing) else None,
                "items": [row for _, row in listing[asked.offset : end]],
            }
        )


class ValidateView(ApiView):
    scopes = ("evals:write",)

    @Operation("Evals", "validate_subject", "Validate a subject now", problems=("conflict",))
    def post(self, request: Request, subject: SubjectId) -> Json[readings.Reading]:
        """It runs the gate on the evidence in the ledger. A refusal is a 200, with `refusals`."""
        found = readings.find_subject(subject)
        runs.validate_on_request(found, caller(request).username)
        return Json(readings.reading_of(found))


class VerdictsView(ApiView):
    scopes = ("evals:write",)

    @Operation(
        "Evals",
        "record_verdicts",
        "Record the verdicts of an outside judge",
        request=VerdictsRequest,
        example={"verdicts": [VERDICT_EXAMPLE]},
    )
    def post(self, request: Request) -> Json[ReceiptDocument]:
        """The same gate then validates it. A bad row is listed in `rejected`, and the others are kept."""
        document = record_verdicts(VerdictsRequest.read(json_body(request)).verdicts).document()
        audit(caller(request).username, "verdicts_imported", added=document["accepted"])
        return Json(document)
