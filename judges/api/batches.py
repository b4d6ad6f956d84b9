import hashlib
import json
from typing import Annotated

from pydantic import Field
from rest_framework.request import Request

from eirel.values.inputs import MAX_NAME_LENGTH, Input
from eirel.values.problems import Invalid
from eirel.web.access import caller
from eirel.web.operations import Json, JsonLines, Operation
from eirel.web.views import ApiView, judged_body
from judges.api.judging import RIGHT, WRONG, example
from judges.batches import control, results
from judges.batches.results import BatchFeedback, BatchStatus, ResultLine
from judges.definitions.origins import TidyTag

BatchId = Annotated[str, Field(description="The batch's id.")]


class FeedbackQuery(Input):
    candidate: TidyTag | None = None
    """Required if the batch has several."""


class BatchView(ApiView):
    scopes: tuple[str, ...] = ("judge:call",)


class SubmitView(BatchView):
    @Operation(
        "Batches",
        "submit_batch",
        "Submit a batch",
        request=control.BatchRequest,
        example={
            "role": "task",
            "items": [
                example(RIGHT, item_id="q1", candidate="miner-1", cost_usd=0.002),
                example(WRONG, item_id="q1", candidate="miner-2", cost_usd=0.002),
            ],
        },
        headers={"Idempotency-Key": "A repeat with the same key and body gives the first batch, and starts no other."},
        successes={202: "Accepted. The `Location` header holds the batch's path."},
        problems=("conflict",),
    )
    def post(self, request: Request) -> Json[BatchStatus]:
        """Up to 10,000 items and 64 MB. One bad item refuses the whole batch, and the error gives its position."""
        key = request.headers.get("Idempotency-Key", "")
        if len(key) > MAX_NAME_LENGTH:
            raise Invalid(f"Idempotency-Key: is over {MAX_NAME_LENGTH} characters")
        body = judged_body(request)
        # Of the meaning rather than the bytes, as a retry may order its keys differently.
        digest = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest() if key else ""
        batch = control.submit(body, caller(request), key, digest)
        response = Json(results.status_of(batch), 202)
        response["Location"] = f"/v1/judge/batches/{batch.id}"
        return response


class StatusView(BatchView):
    @Operation("Batches", "read_batch", "Read a batch's progress")
    def get(self, request: Request, id: BatchId) -> Json[BatchStatus]:
        """Spent credit, a refused key or a retired model pauses a batch. It resumes once the provider answers."""
        return Json(results.status_of(control.find_batch(id)))


class ResultsView(BatchView):
    # A judge's reasons can quote the answers.
    scopes = ("judge:call", "content:read")

    @Operation("Batches", "read_batch_results", "Stream a batch's results")
    def get(self, request: Request, id: BatchId) -> JsonLines[ResultLine]:
        """JSON Lines, one for each item in input order, at any stage. The schema is that of one line."""
        return JsonLines(results.result_lines(control.find_batch(id)))


class CancelView(BatchView):
    @Operation("Batches", "cancel_batch", "Cancel a batch")
    def post(self, request: Request, id: BatchId) -> Json[BatchStatus]:
        """Calls already with the provider keep their results. A finished batch is left as it is."""
        return Json(results.status_of(control.cancel(id, caller(request).username)))


class RetryView(BatchView):
    @Operation("Batches", "retry_batch", "Retry a batch", problems=("conflict",))
    def post(self, request: Request, id: BatchId) -> Json[BatchStatus]:
        """Queues the failed items again, and resumes a paused or cancelled batch."""
        return Json(results.status_of(control.retry(id, caller(request).username)))


class FeedbackView(BatchView):
    scopes = ("judge:call", "content:read")

    @Operation(
        "Batches", "read_batch_feedback", "Read a candidate's feedback", query=FeedbackQuery, problems=("conflict",)
    )
    def get(self, request: Request, id: BatchId) -> Json[BatchFeedback]:
        """For a `task` batch. It holds no expected answer and nothing of rivals, so the candidate may see it."""
        candidate = FeedbackQuery.read(request.query_params.dict()).candidate
        return Json(results.feedback(control.find_batch(id), candidate))
