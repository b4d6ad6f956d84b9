"""Turn matches into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from judges.phrases import first_forbidden
from judges.terms import split_reference, split_terms


@dataclass(frozen=True)
class Grade:
    outcome: str
    failure_mode: str | None
    confidence: float
    support: float


def grade(question: str, answer: str, reference: str, must_not_claim: Sequence[str] = ()) -> Grade:
    if first_forbidden(answer, must_not_claim) is not None:
        return Grade("hallucinated", "hallucinated_claim", 0.9, 0.0)
    said = {term.key for term in split_terms(answer)}
    met = [
        any(all(term.key in said for term in split_terms(part) if term.is_content) for part in claim)
        for claim in split_reference(reference)
    ]
    if met and all(met):
        return Grade("correct", None, 0.9, 1.0)
    return Grade("partial", "incomplete", 0.7, 0.3) if any(met) else Grade("wrong", "wrong_fact", 0.7, 0.0)
