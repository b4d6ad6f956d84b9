"""The ways in which a judge can fail to answer. None of them is a verdict on the candidate."""

from dataclasses import dataclass
from typing import Self

from eirel.values.problems import Problem
from judges.provider.complaints import Complaint


@dataclass(frozen=True)
class Kind:
    status: int
    code: str
    # Our own words: a provider's can hold a balance, a payment address, the key or the judged text.
    detail: str
    # Attempts that one question may spend on it. A live call that backs off goes on until its deadline.
    tries: int = 1
    # It is the provider's state rather than this reply, so waiting helps.
    backs_off: bool = False
    # It will fail every item alike until the operator acts.
    pauses: bool = False
    # The judged content caused it, so the judge abstains. Every other failure is an outage.
    is_content: bool = False
    is_too_long: bool = False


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
    "unreadable": Kind(502, "judge_abstained", "The judge gave no readable verdict.", tries=5, is_content=True),
    "cut_off": Kind(
        502,
        "judge_abstained",
        "The judge's reply was cut off before its verdict. Raise EIREL_EVAL_JUDGE_MAX_TOKENS.",
        tries=5,
        is_content=True,
    ),
    "declined": Kind(502, "judge_abstained", "The judge declined to grade this item.", tries=2, is_content=True),
    "moderated": Kind(502, "judge_abstained", "The provider's content filter refused this item.", is_content=True),
    "item_rejected": Kind(
        502, "judge_abstained", "The provider rejected this item, though it takes others.", is_content=True
    ),
    "too_long": Kind(
        413, "payload_too_large", "This item is too long for the model's context.", is_content=True, is_too_long=True
    ),
    "prompt_cut": Kind(
        413,
        "payload_too_large",
        "This item is too long for the model's context: the provider read only part of it. "
        "On Ollama, raise OLLAMA_CONTEXT_LENGTH.",
        is_content=True,
        is_too_long=True,
    ),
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
CONTENT_FAILURES = frozenset(name for name, kind in KINDS.items() if kind.is_content)


class JudgeFailure(Problem):
    def __init__(self, name: str, *, wait: float = 0, complaint: Complaint | None = None) -> None:
        self.name = name
        self.kind = KINDS[name]
        self.wait = wait
        self.complaint = complaint or Complaint()
        retry_after = 5 if self.kind.status == 503 else None
        super().__init__(self.kind.status, self.kind.code, self.kind.detail, retry_after=retry_after)

    @classmethod
    def of(cls, complaint: Complaint, wait: float = 0) -> Self:
        return cls(complaint.failure_name, wait=wait, complaint=complaint)
