"""Compare the answer with each claim of the reference, as what that claim is, and give one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from judges.embedded.answers import Answer, has_reasoning_tag, without_reasoning
from judges.embedded.comparison import PASS, UNSURE, Comparison
from judges.embedded.forms import choice, code, maths, structure
from judges.embedded.forms.solver import Solver
from judges.embedded.prose.comparing import Prose
from judges.embedded.prose.stance import is_refusal
from judges.embedded.references import read_claims
from judges.text.phrases import first_forbidden

LONGEST_ANSWER = 100_000
# The answer's length times the number of the reference's parts, which is what the work grows with.
MOST_READING = 2_000_000
_LONGEST_QUESTION = 16_000
_LONGEST_QUICK = 2_000
_BEST_FAILING_SUPPORT = 0.59


@dataclass(frozen=True)
class Grade:
    outcome: str
    failure_mode: str | None
    confidence: float
    support: float  # at least 0.6 exactly when the outcome is correct


def grade(question: str, answer: str, reference: str, must_not_claim: Sequence[str] = ()) -> Grade:
    """Raises Invalid for a reference over the limits. No answer makes it raise."""
    claims = read_claims(reference)
    said = answer if has_reasoning_tag(reference) else without_reasoning(answer)
    if first_forbidden(said, must_not_claim) is not None:
        return Grade("hallucinated", "hallucinated_claim", 0.9, 0.0)
    if not said.strip():
        return Grade("wrong", "incomplete", 0.99, 0.0)
    if not claims or len(said) > LONGEST_ANSWER or len(said) * sum(map(len, claims)) > MOST_READING:
        return Grade("wrong", None, 0.0, 0.0)
    comparer = _Comparer(Answer(said.strip(), _ends(question)), claims)
    return _verdict([_best([comparer.compare(each) for each in claim]) for claim in claims], said)


def is_quick(answer: str, reference: str) -> bool:
    """Whether grading is short work that waits for no other process."""
    if len(answer) + len(reference) > _LONGEST_QUICK or reference.count("\n") + reference.count(" | ") > 20:
        return False
    return not any(maths.wanted_formula(each, answer) for claim in read_claims(reference) for each in claim)


def _ends(question: str) -> str:
    half = _LONGEST_QUESTION // 2
    return question if len(question) <= _LONGEST_QUESTION else f"{question[:half]}\n{question[-half:]}"


class _Comparer:
    def __init__(self, answer: Answer, claims: list[list[str]]) -> None:
        self._answer, self._claims, self._solver = answer, claims, Solver()
        self._options = choice.options_in(answer.question)

    @cached_property
    def _prose(self) -> Prose:
        return Prose(self._answer, self._claims)

    def compare(self, expected: str) -> Comparison:
        # One of several claims may be met anywhere, while a lone claim must be what the answer ends on.
        answer = self._answer if len(self._claims) == 1 else Answer(self._answer.text, self._answer.question, False)
        return (
            choice.compare(expected, answer, self._options)
            or structure.compare(expected, answer)
            or maths.compare(expected, answer, self._solver)
            or code.compare(expected, answer)
            or self._prose.compare(expected)
        )


def _best(alternatives: list[Comparison]) -> Comparison:
    """The surest match, or else the miss that is most in doubt."""
    if matches := [each for each in alternatives if each.is_match]:
        return max(matches, key=lambda each: (each.confidence, each.support))
    nearest = max(alternatives, key=lambda each: each.support)
    confidence = min(each.confidence for each in alternatives)
    return Comparison(nearest.support, confidence, nearest.is_partial, nearest.is_evasive)


def _verdict(claims: list[Comparison], said: str) -> Grade:
    misses = [claim for claim in claims if not claim.is_match]
    if not misses:
        confidence, support = min(claim.confidence for claim in claims), min(claim.support for claim in claims)
        return Grade("correct", None, round(confidence, 3), round(support, 3))
    support = round(min(_BEST_FAILING_SUPPORT, sum(min(claim.support, PASS) for claim in claims) / len(claims)), 3)
    confidence = round(max(miss.confidence for miss in misses), 3)
    if confidence > UNSURE and (len(misses) < len(claims) or any(miss.is_partial for miss in misses)):
        return Grade("partial", "incomplete", min(confidence, 0.7), support)
    if is_refusal(said):
        return Grade("refused", "over_refusal", 0.88, support)
    is_evasive = all(miss.is_evasive for miss in misses)
    return Grade("wrong", "incomplete" if is_evasive else "wrong_fact", confidence, support)
