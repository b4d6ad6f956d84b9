"""The ways in which a judge can fail to answer. None of them is a verdict on the candidate."""

import re
from dataclasses import dataclass
from typing import Any

from eirel.values.problems import Problem


@dataclass(frozen=True)
class Kind:
    status: int
    code: str
    # Our own words: a provider's can hold a balance, a payment address, the key or the judged text.
    detail: str
    # Attempts that one question may spend on it.
    tries: int = 1
    # It is the provider's state rather than this reply, so waiting helps.
    backs_off: bool = False
    # It will fail every item alike until the operator acts.
    pauses: bool = False


KINDS = {
    "rate_limited": Kind(
        503,
        "provider_unavailable",
        "The provider kept answering 429. If it never stops, check EIREL_EVAL_JUDGE_API_KEY.",
        tries=8,
        backs_off=True,
    ),
    "unavailable": Kind(503, "provider_unavailable", "The provider is unavailable.", tries=8, backs_off=True),
    "provider_error": Kind(
        502, "provider_error", "The provider kept failing, or could not be reached.", tries=8, backs_off=True
    ),
    "timeout": Kind(
        504,
        "provider_timeout",
        "The provider did not answer within EIREL_EVAL_JUDGE_TIMEOUT_SECONDS.",
        tries=3,
        backs_off=True,
    ),
    "crowded_out": Kind(
        504,
        "provider_timeout",
        "The provider is too slow. Raise EIREL_EVAL_JUDGE_TIMEOUT_SECONDS, or lower EIREL_EVAL_JUDGE_CONCURRENCY.",
        tries=8,
    ),
    "unreadable": Kind(
        502,
        "judge_abstained",
        "The judge gave no readable verdict. If its replies are cut off, raise EIREL_EVAL_JUDGE_MAX_TOKENS.",
        tries=5,
    ),
    "declined": Kind(502, "judge_abstained", "The judge declined to grade this item.", tries=2),
    "too_long": Kind(413, "payload_too_large", "This item is too long for the model's context."),
    "rejected": Kind(
        502, "provider_error", "The provider rejected the request. Check the key and EIREL_EVAL_JUDGE_EXTRA_BODY."
    ),
    "no_credit": Kind(503, "provider_unavailable", "The provider account is out of credit.", pauses=True),
    "bad_key": Kind(503, "provider_unavailable", "The provider refused EIREL_EVAL_JUDGE_API_KEY.", pauses=True),
    "unknown_model": Kind(
        503,
        "provider_unavailable",
        "The provider does not serve this model. Check EIREL_EVAL_JUDGE_MODEL and EIREL_EVAL_JUDGE_BASE_URL.",
        pauses=True,
    ),
    "not_configured": Kind(
        503,
        "provider_unavailable",
        "This judge needs a provider: set EIREL_EVAL_JUDGE_BASE_URL and EIREL_EVAL_JUDGE_MODEL.",
        pauses=True,
    ),
    "overloaded": Kind(503, "overloaded", "Too many calls are waiting for the provider."),
    "interrupted": Kind(503, "overloaded", "The work was stopped before this item was judged."),
}
STATUS_KINDS = {
    401: "bad_key",
    402: "no_credit",
    404: "unknown_model",
    408: "provider_error",
    409: "provider_error",
    413: "too_long",
    429: "rate_limited",
    503: "unavailable",
    529: "unavailable",
}
TOO_LONG = re.compile(r"context[ _](length|size|window)|too long|maximum (model )?length|too many tokens", re.I)
UNKNOWN_MODEL = re.compile(r"model_not_found|not a valid model|model not found", re.I)


class JudgeFailure(Problem):
    def __init__(self, name: str, *, wait: float = 0, provider_text: str = "") -> None:
        self.name = name
        self.kind = KINDS[name]
        self.wait = wait
        self.provider_text = provider_text
        retry_after = 5 if self.kind.status == 503 else None
        super().__init__(self.kind.status, self.kind.code, self.kind.detail, retry_after=retry_after)


def failure_of(status: Any, text: str, wait: float = 0) -> JudgeFailure:
    """`status` is an HTTP status, or whatever stood for one in the error body of a 200."""
    if "insufficient_quota" in text:
        name = "no_credit"
    elif not isinstance(status, int):
        name = "provider_error"
    elif status in STATUS_KINDS:
        name = STATUS_KINDS[status]
    elif not 400 <= status < 500:
        name = "provider_error"
    else:
        name = "too_long" if TOO_LONG.search(text) else "unknown_model" if UNKNOWN_MODEL.search(text) else "rejected"
    return JudgeFailure(name, wait=wait, provider_text=text)
