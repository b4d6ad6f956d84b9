"""The routes that say what the traffic scores."""

from django.http import HttpResponse
from rest_framework.request import Request

from eirel.web.views import ApiView, json_response
from evals.decisions import estimates
from evals.validation import readings
from evals.validation.evidence import Evidence


class EstimateView(ApiView):
    scopes = ("evals:read",)
    reveals_verdicts = True

    def get(self, request: Request, subject: str) -> HttpResponse:
        return json_response(estimates.estimate(Evidence.of(readings.find_subject(subject))))
