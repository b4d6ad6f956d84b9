"""Every `code` that a problem document can hold."""

from typing import NamedTuple


class ProblemType(NamedTuple):
    status: int
    meaning: str
    remedy: str


RETRY = "Try again after the seconds in `Retry-After`."
PROBLEM_TYPES = {
    "bad_request": ProblemType(400, "The input is not valid.", "`detail` names the field. Correct it."),
    "unauthenticated": ProblemType(
        401, "The token is missing or not valid.", "Send `Authorization: Bearer TOKEN`, with a live token."
    ),
    "forbidden": ProblemType(
        403, "A scope, the admin role or a session's CSRF token is missing.", "`detail` says which."
    ),
    "not_found": ProblemType(404, "Nothing has this path, id or name.", "Check it. /api lists the routes."),
    "feature_absent": ProblemType(404, "The queue or content capture is off.", "`enable_hint` names the setting."),
    "method_not_allowed": ProblemType(405, "The route does not take this method.", "`Allow` lists those that it does."),
    "conflict": ProblemType(409, "It does not fit the thing as it stands.", "`detail` says why."),
    "pending": ProblemType(409, "A batch's item has no result yet.", "Read the results again later."),
    "cancelled": ProblemType(409, "A batch was cancelled before this item was judged.", "Retry the batch."),
    "payload_too_large": ProblemType(413, "It is over a limit.", "`detail` gives the limit. Send less."),
    "internal": ProblemType(500, "A fault of ours.", "The server's log holds the cause, under `request_id`."),
    "provider_error": ProblemType(502, "The provider kept failing.", "Try again later. `detail` gives the cause."),
    "judge_abstained": ProblemType(502, "The model gave no readable verdict.", "Treat the item as unjudged."),
    "provider_unavailable": ProblemType(503, "The provider is down or not set up.", "`detail` says which."),
    "overloaded": ProblemType(503, "Too many calls are waiting.", RETRY),
    "budget_exceeded": ProblemType(503, "The database is busy or away.", RETRY),
    "not_ready": ProblemType(503, "A part of the service fails.", "`checks` says which."),
    "provider_timeout": ProblemType(504, "No verdict came before the deadline.", "Try again later."),
}
