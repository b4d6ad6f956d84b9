"""Which problem documents an operation can answer with."""

from collections import defaultdict
from typing import Any

from config.openapi.operations import Operation
from eirel.values.problems import Problem
from eirel.web.errors import invalid_status

# The status of each code, what it means, and a sample detail.
CODES = {
    "unauthenticated": (401, "The token is missing or not valid.", "The bearer token is unknown, expired or revoked."),
    "forbidden": (403, "A scope, the admin role or a session's CSRF token is missing.", "This needs the admin role."),
    "not_found": (404, "Nothing has this id or name.", "There is no batch with this id."),
    "feature_absent": (404, "The queue or content capture is off.", "The annotation queue is not available."),
    "conflict": (409, "It does not fit the batch as it stands.", "Only a batch with the role task has feedback."),
    "payload_too_large": (413, "It is over a limit.", "The body is over this route's limit of 8 MB."),
    "provider_error": (502, "The provider kept failing.", "The provider kept failing, or could not be reached."),
    "judge_abstained": (502, "The model gave no readable verdict.", "The judge declined to grade this item."),
    "provider_unavailable": (503, "The provider is down or not set up.", "The provider is unavailable."),
    "overloaded": (503, "Too many calls are waiting.", "Too many calls are waiting for the provider."),
    "budget_exceeded": (503, "The database is busy or away.", "The database did not answer in time."),
    "not_ready": (503, "`checks` says which part fails.", "The database does not answer."),
    "provider_timeout": (504, "No verdict came before the deadline.", "The provider did not answer in time."),
}
RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


def problem_responses(operation: Operation, path: str, schema: dict[str, Any]) -> dict[str, Any]:
    cases: dict[int, list[tuple[str, str, str]]] = defaultdict(list)
    codes = list(operation.problems)
    if operation.view.scopes:
        codes += ["unauthenticated", "forbidden", "budget_exceeded"]
        cases[400].append(("bad_request", "The host is not allowed.", "The Host header is not listed."))
    if "{" in path:
        codes.append("not_found")
    if operation.request:
        codes.append("payload_too_large")
        cases[415].append(("bad_request", "The body is not sent as JSON.", "Send the body as JSON."))
    invalid = ("bad_request", "The input is not valid. `detail` names the field.", "segment: Input should be a string")
    cases[invalid_status(path)].insert(0, invalid)
    for code in codes:
        status, meaning, detail = CODES[code]
        cases[status].append((code, meaning, detail))
    return {str(status): _response(status, cases[status], schema) for status in sorted(cases)}


def _response(status: int, cases: list[tuple[str, str, str]], schema: dict[str, Any]) -> dict[str, Any]:
    code, _, detail = cases[0]
    example = Problem(status, code, detail).document() | {"request_id": "req_6f1c2a9be0d4473a"}
    return {
        "description": "\n\n".join(f"`{code}`: {meaning}" for code, meaning, _ in cases),
        **({"headers": RETRY_AFTER} if status == 503 else {}),
        "content": {"application/problem+json": {"schema": schema, "example": example}},
    }
