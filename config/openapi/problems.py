"""Which problem documents an operation can answer with."""

from collections import defaultdict
from typing import Any

from eirel.values.problem_types import PROBLEM_TYPES
from eirel.web.errors import invalid_status
from eirel.web.operations import Operation

RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


def problem_responses(operation: Operation, path: str, is_public: bool, schema: dict[str, Any]) -> dict[str, Any]:
    meanings: dict[int, list[str]] = defaultdict(list)
    meanings[invalid_status(path)].append("`bad_request`: The input is not valid. `detail` names the field.")
    codes = list(operation.problems)
    if not is_public:
        codes += ["unauthenticated", "forbidden", "budget_exceeded"]
        meanings[400].append("`bad_request`: The host is not allowed.")
    if "{" in path:
        codes.append("not_found")
    if operation.request:
        codes.append("payload_too_large")
        meanings[415].append("`bad_request`: The body is not sent as JSON.")
    for code in dict.fromkeys(codes):
        meanings[PROBLEM_TYPES[code].status].append(f"`{code}`: {PROBLEM_TYPES[code].meaning}")
    return {
        str(status): {
            "description": "\n\n".join(meanings[status]),
            **({"headers": RETRY_AFTER} if status == 503 else {}),
            "content": {"application/problem+json": {"schema": schema}},
        }
        for status in sorted(meanings)
    }
