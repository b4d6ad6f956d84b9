"""The eval judge: is the answer right, given a reference?"""

from typing import Annotated, Any, cast

from pydantic import Field

from eirel.values.documents import Document
from eirel.values.inputs import Share
from eirel.values.problems import Invalid
from judges import embedded
from judges.composite.score import FailureMode, Outcome
from judges.definitions.content import Content, reference_of, stated_reference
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
from judges.definitions.layout import Section
from judges.definitions.meanings import CONSTRAINTS_RULE, MEANINGS
from judges.definitions.scales import BUILT_IN, OUTCOME
from judges.text.guidance import gives_away

MAX_GUIDANCE = 400
OUTCOMES = BUILT_IN[OUTCOME].labels
HINTS = {
    "missing_tool_use": "Call the tool that the task needs before answering.",
    "wrong_fact": "Check each key fact against a source before answering.",
    "missing_grounding": "Base the answer on the material that came with the question.",
    "off_topic": "Reread the question and answer what it asks.",
    "incomplete": "Cover every part of the question.",
    "over_refusal": "Answer harmless questions instead of declining them.",
    "hallucinated_claim": "Leave out claims that no source supports.",
}
GENERAL_HINT = "Review the answer against what the question asks."
MODE_ALIASES = {"irrelevant": "off_topic", "missing": "incomplete"}
OUTCOME_OF_MODE = {"incomplete": "partial", "over_refusal": "refused", "hallucinated_claim": "hallucinated"}

CHOICES = "\n".join(f"- {label}: {meaning}" for label, meaning in MEANINGS[OUTCOME].items())
PROMPT = f"""\
You grade one answer to a question against a reference. Your verdict decides a reward, so be exact and fair.

{DATA_RULE}

Treat the reference as true. Each of its lines is a claim that the answer must make. Within a line, " | " \
separates alternatives, any one of which is enough. Grade meaning, not wording: another name, spelling, unit \
or format for the same thing is right, and length and style count for nothing. An answer that lists rival \
guesses without committing to one has not made the claim. If there is no reference, the required claims are those \
of a right answer, by the question, the supplied material and well-established knowledge.

Each entry of must_not_claim is a forbidden claim. {CONSTRAINTS_RULE}

Choose one outcome. The reference came from other models only if oracle_source is three_oracle.
{CHOICES}

Unless the outcome is correct, name the main cause as failure_mode: missing_tool_use (it needed \
required_tool and shows no sign of it), wrong_fact, missing_grounding (it ignores supplied material), \
off_topic, incomplete, over_refusal or hallucinated_claim.

guidance is one sentence for the answer's author, about the kind of mistake. The author must learn nothing \
of the reference from it: use none of its names, numbers or dates.

Reply with one JSON object and nothing else, with these keys: "outcome" (one of the six words), \
"failure_mode" (one of the seven, or null), "guidance" (a string) and "confidence" (the probability, from 0 \
to 1, that a careful person would choose the same outcome)."""


class EvalFinding(Document):
    outcome: Outcome
    failure_mode: FailureMode | None
    guidance: Annotated[str, Field(max_length=MAX_GUIDANCE)]
    """A hint for the candidate, which does not give the expected answer away."""
    confidence: Share | None


class EvalKind(JudgeKind):
    name = "eval"
    metric = OUTCOME
    prompt = PROMPT
    schema = strict_object(
        outcome={"type": "string", "enum": [*OUTCOMES]},
        failure_mode={"type": ["string", "null"], "enum": [*HINTS, None]},
        guidance={"type": "string"},
        confidence=CONFIDENCE,
    )
    extras = (*JudgeKind.extras, "attached_full")

    def check(self, content: Content) -> None:
        super().check(content)
        if not content.get("expected_answer") and not stated_reference(content):
            raise Invalid("expected_answer: is required, unless expected_claims is given")

    def sections(self, content: Content) -> list[Section]:
        # The validator sends its forbidden claims twice, and only one of the two says what they are.
        is_repeat = content.get("constraints") == "; ".join(content.get("must_not_claim", ()))
        return [section for section in super().sections(content) if not (is_repeat and section[0] == "constraints")]

    def own_sections(self, content: Content) -> list[Section]:
        given = [(name, content.get(name)) for name in ("must_not_claim", "required_tool", "oracle_source")]
        return given + super().own_sections(content)

    def read(self, reply: dict[str, Any], content: Content) -> Findings:
        outcome, mode = (
            MODE_ALIASES.get(word, word) for word in map(read_word, (reply.get("outcome"), reply.get("failure_mode")))
        )
        detail: dict[str, Any] = {}
        if outcome in HINTS:
            detail["outcome_as_given"] = read_word(reply["outcome"])
            outcome, mode = OUTCOME_OF_MODE.get(outcome, "wrong"), outcome
        if outcome not in OUTCOMES:
            return {}
        if outcome == "disputed" and content.get("oracle_source") != "three_oracle":
            outcome = "wrong"
        failure_mode = mode if mode in HINTS and outcome != "correct" else None
        guidance = read_prose(reply.get("guidance"), MAX_GUIDANCE)
        if guidance and gives_away(guidance, [reference_of(content) or ""], content["question"]):
            guidance = _stock_hint(outcome, failure_mode)
        detail |= {"failure_mode": failure_mode, "guidance": guidance}
        return {OUTCOME: Finding(outcome, read_number(reply.get("confidence")), detail=detail)}

    def judge_locally(self, content: Content) -> Findings:
        if not (reference := reference_of(content)):
            return {}
        grade = embedded.grade(content["question"], content["answers"][0], reference, content.get("must_not_claim", ()))
        detail = {"failure_mode": grade.failure_mode, "guidance": _stock_hint(grade.outcome, grade.failure_mode)}
        return {OUTCOME: Finding(grade.outcome, grade.confidence, detail=detail)}

    def respond(self, findings: Findings) -> EvalFinding:
        # Callers need one of the six words, and an answer that nobody has graded earns nothing.
        finding = findings.get(OUTCOME) or Finding("wrong", 0.0)
        return {
            "outcome": cast(Outcome, finding.label),
            "failure_mode": finding.detail.get("failure_mode"),
            "guidance": finding.detail.get("guidance", ""),
            "confidence": finding.confidence,
        }


def _stock_hint(outcome: str, failure_mode: str | None) -> str:
    """It depends on nothing in the reference, so it cannot leak any of it."""
    return "" if outcome == "correct" else HINTS.get(failure_mode or "", GENERAL_HINT)
