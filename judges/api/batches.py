import hashlib
import json

from django.http import HttpResponse, StreamingHttpResponse
from rest_framework.request import Request

from eirel.values.inputs import MAX_NAME_LENGTH
from eirel.values.problems import Invalid
from eirel.web.access import caller
from eirel.web.views import ApiView, json_body, json_response
from judges.batches import control, results


class BatchView(ApiView):
    scopes: tuple[str, ...] = ("judge:call",)


class SubmitView(BatchView):
    def post(self, request: Request) -> HttpResponse:
        key = request.headers.get("Idempotency-Key", "")
        if len(key) > MAX_NAME_LENGTH:
            raise Invalid(f"Idempotency-Key: is over {MAX_NAME_LENGTH} characters")
        body = json_body(request)
        # Of the meaning rather than the bytes, as a retry may order its keys differently.
        digest = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest() if key else ""
        batch = control.submit(body, caller(request), key, digest)
        response = json_response(results.status_of(batch), 202)
        response["Location"] = f"/v1/judge/batches/{batch.id}"
        return response


class StatusView(BatchView):
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(results.status_of(control.find_batch(id)))


class ResultsView(BatchView):
    # A judge's reasons can quote the answers.
    scopes = ("judge:call", "content:read")

    def get(self, request: Request, id: str) -> StreamingHttpResponse:
        return StreamingHttpResponse(results.result_lines(control.find_batch(id)), "application/x-ndjson")


class CancelView(BatchView):
    def post(self, request: Request, id: str) -> HttpResponse:
        return json_response(results.status_of(control.cancel(id, caller(request).username)))


class RetryView(BatchView):
    def post(self, request: Request, id: str) -> HttpResponse:
        return json_response(results.status_of(control.retry(id, caller(request).username)))


class FeedbackView(BatchView):
    scopes = ("judge:call", "content:read")

    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(results.feedback(control.find_batch(id), request.query_params.get("candidate")))
