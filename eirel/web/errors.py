"""Turns every failure of a request into a problem document."""

import logging
from typing import Any

import orjson
from django.core.exceptions import BadRequest, DisallowedHost, RequestDataTooBig, SuspiciousOperation, TooManyFieldsSent
from django.db import DataError, Error, IntegrityError
from django.http import Http404, HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.views import defaults
from rest_framework.exceptions import APIException

from eirel.db.sql import first_line
from eirel.values.problems import Invalid, NotFound, Problem
from eirel.web.bodies import TooLarge

logger = logging.getLogger(__name__)

CODES = {401: "unauthenticated", 403: "forbidden", 404: "not_found", 405: "method_not_allowed"}
API_PATHS = ("/v1/", "/tt/")


def invalid_status(path: str) -> int:
    # Eiretes answers 422, and its routes keep to that.
    return 422 if path.startswith("/v1/judge") else 400


def problem_response(problem: Problem, path: str) -> HttpResponse:
    document = problem.document()
    if isinstance(problem, Invalid):
        document["status"] = invalid_status(path)
    # The detail can quote a path, so the log line leaves it out.
    level = logging.WARNING if problem.status >= 500 else logging.INFO
    if problem.code != "not_ready":  # A probe asks every few seconds.
        logger.log(level, "%s %s for %r", document["status"], problem.code, path[:200])
    response = HttpResponse(orjson.dumps(document), "application/problem+json", document["status"])
    if problem.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if problem.retry_after:
        response["Retry-After"] = problem.retry_after
    return response


def as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, APIException):
        return Problem(error.status_code, CODES.get(error.status_code, "bad_request"), str(error.detail))
    if isinstance(error, Http404):
        return NotFound("There is nothing at this path. /api lists the routes.")
    if isinstance(error, DisallowedHost):
        return Problem(400, "bad_request", "The Host header is not listed in EIREL_ALLOWED_HOSTS.")
    if isinstance(error, RequestDataTooBig):
        detail = str(error) if isinstance(error, TooLarge) else "The request is too large."
        return Problem(413, "payload_too_large", detail)
    if isinstance(error, TooManyFieldsSent):
        return Invalid("query: has too many fields")
    if isinstance(error, BadRequest | MultiPartParserError | SuspiciousOperation):
        return Problem(400, "bad_request", "The request is malformed.")
    if isinstance(error, Error) and not isinstance(error, DataError | IntegrityError):
        logger.error("The database is away. %s", first_line(error))
        return Problem(503, "budget_exceeded", "The database did not answer in time.", retry_after=5)
    logger.error("Unexpected error", exc_info=error)
    return internal_problem()


def internal_problem() -> Problem:
    return Problem(500, "internal", "Something went wrong. The log holds the cause, under this request_id.")


def handle_api_exception(error: Exception, context: dict[str, Any]) -> HttpResponse:
    return problem_response(as_problem(error), context["request"].path)


def wants_page(request: HttpRequest) -> bool:
    return "text/html" in request.headers.get("Accept", "") and not request.path.startswith(API_PATHS)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem_response(as_problem(exception), request.path)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if wants_page(request):
        return defaults.page_not_found(request, exception)
    return problem_response(as_problem(Http404()), request.path)


def server_error(request: HttpRequest) -> HttpResponse:
    if wants_page(request):
        return defaults.server_error(request)
    return problem_response(internal_problem(), request.path)
