"""The pairwise judge: which of two answers is better?"""

from typing import Any, Literal, cast

from eirel.values.documents import Document
from eirel.values.inputs import Share
from judges import embedded
from judges.definitions.content import Content, reference_of
from judges.definitions.kinds.base import (
    CONFIDENCE,
    DATA_RULE,
    Finding,
    Findings,
    JudgeKind,
    read_number,
    read_prose,
    read_word,
    strict_object,
)
from judges.definitions.meanings import MEANINGS
from judges.definitions.scales import BUILT_IN, PREFERENCE, PREFERENCES

CATEGORIES = (
    "user_goal_satisfaction",
    "practical_usefulness",
    "completeness",
    "clarity_structure",
    "tone",
    "conciseness",
    "confidence_calibration",
)
WINNERS = {"a": "A", "b": "B", "answer_a": "A", "answer_b": "B", "tie": "tie"}
# Eiretes' clients expect a number here, and Eiretes gives this one.
UNSTATED_CONFIDENCE = 0.5

PROMPT = f"""\
You compare two answers to one question and say which serves the person who asked it better. Your verdict \
decides a reward, so be exact and fair.

{DATA_RULE}

Weigh these in order:
1. Facts. If there is a reference, treat it as true: an answer that agrees with it beats one that does not, \
however short or plain it is. Each of its lines is a required claim, and " | " separates alternatives.
2. Doing exactly what the question and the constraints ask.
3. Usefulness and clarity.
Length, polish and a confident tone earn nothing in themselves. The order of the answers is arbitrary. Say tie \
only if {MEANINGS[PREFERENCE]["tie"].lower()}

Reply with one JSON object and nothing else, with these keys: "reason" (one or two sentences), \
"category_scores" (an object that maps each of {", ".join(CATEGORIES)} to an object with the keys "A" and "B", \
each an integer from 0 to 5), "winner" ("A", "B" or "tie") and "confidence" (the probability, from 0 to 1, that \
a careful person would choose the same)."""


class Marks(Document):
    A: int
    B: int


class PairwiseFinding(Document):
    winner: Literal["A", "B", "tie"]
    confidence: Share
    reason: str
    category_scores: dict[str, Marks] | None
    """Marks from 0 to 5 in seven categories, such as `completeness` and `tone`."""


class PairwiseKind(JudgeKind):
    name = "pairwise"
    metric = PREFERENCE
    prompt = PROMPT
    schema = strict_object(
        reason={"type": "string"},
        category_scores=strict_object(
            **dict.fromkeys(CATEGORIES, strict_object(A={"type": "integer"}, B={"type": "integer"}))
        ),
        winner={"type": "string", "enum": [*PREFERENCES]},
        confidence=CONFIDENCE,
    )
    answer_count = 2
    deadlock_label = "tie"
    mirrors = BUILT_IN[PREFERENCE].mirrors

    def unswap(self, finding: Finding) -> Finding:
        scores, turned = finding.detail.get("category_scores"), super().unswap(finding)
        turned.detail["category_scores"] = scores and {name: {"A": s["B"], "B": s["A"]} for name, s in scores.items()}
        return turned

    def read(self, reply: dict[str, Any], content: Content) -> Findings:
        if not (winner := WINNERS.get(read_word(reply.get("winner")))):
            return {}
        detail = {"reason": read_prose(reply.get("reason")), "category_scores": _categories(reply)}
        return {PREFERENCE: Finding(winner, read_number(reply.get("confidence")), detail=detail)}

    def judge_locally(self, content: Content) -> Findings:
        if not (reference := reference_of(content)):
            return {}
        a, b = (embedded.grade(content["question"], answer, reference) for answer in content["answers"])
        merit_a, merit_b = ((grade.outcome == "correct", grade.outcome == "partial") for grade in (a, b))
        winner = "tie" if merit_a == merit_b else "A" if merit_a > merit_b else "B"
        reason = f"Compared with the reference, A is {a.outcome} and B is {b.outcome}."
        return {PREFERENCE: Finding(winner, min(a.confidence, b.confidence), detail={"reason": reason})}

    def respond(self, findings: Findings) -> PairwiseFinding:
        abstention = Finding("tie", 0.0, detail={"reason": "The embedded judge abstains without an expected_answer."})
        finding = findings.get(PREFERENCE, abstention)
        return {
            "winner": cast(Any, finding.label),
            "confidence": UNSTATED_CONFIDENCE if finding.confidence is None else finding.confidence,
            "reason": finding.detail.get("reason", ""),
            "category_scores": finding.detail.get("category_scores"),
        }


def _categories(reply: dict[str, Any]) -> dict[str, dict[str, int]] | None:
    given, scores = reply.get("category_scores"), {}
    for name in CATEGORIES:
        pair = given.get(name) if isinstance(given, dict) else None
        a, b = (read_number(pair.get(side), 5) if isinstance(pair, dict) else None for side in "AB")
        if a is None or b is None:
            return None
        scores[name] = {"A": round(a), "B": round(b)}
    return scores
