"""A kind of judge that an admin has defined: one label or number, by a rubric."""

from dataclasses import dataclass, field
from typing import Any

from eirel.values.documents import Document
from eirel.values.formats import json_text
from eirel.values.inputs import Share
from eirel.values.problems import Invalid
from judges.definitions.content import Content
from judges.definitions.kinds.base import (
    CONFIDENCE,
    DATA_RULE,
    Finding,
    Findings,
    JudgeKind,
    read_number,
    read_prose,
    strict_object,
    visible,
)
from judges.definitions.layout import Section
from judges.definitions.scales import Scale, number_label
from judges.definitions.sides import mirrors_among

PROMPT = """\
{task}, by the rubric below. Be exact and fair. Treat the reference, if there is one, as true.

{data_rule}

The rubric, for the metric {metric}:

{rubric}

Reply with one JSON object and nothing else, with these keys: "reason" (one or two sentences), "label" \
({choices}) and "confidence" (the probability, from 0 to 1, that a careful person would choose the same)."""
ONE_ANSWER = "You give one answer to a question one label"
TWO_ANSWERS = (
    "You compare two answers to one question, in an arbitrary order: answer_a is A, the first or left one, and "
    "answer_b is B, the second or right one. You give the pair one label"
)


@dataclass(frozen=True)
class RubricTerms:
    name: str
    metric: str
    # Empty if the judge is asked for any number within the bounds.
    labels: tuple[str, ...]
    rubric: str
    meanings: dict[str, str] = field(default_factory=dict)
    bounds: tuple[float, float] | None = None
    for_pairs: bool = False
    needs_contexts: bool = False


class RubricFinding(Document):
    metric: str
    label: str
    score: float | None
    """The label as a number, on a graded scale."""
    reason: str
    confidence: Share | None


class RubricKind(JudgeKind):
    extras = ("contexts", "candidate_citations", *JudgeKind.extras[1:], "attached_full")

    def __init__(self, terms: RubricTerms) -> None:
        self.terms, self.name, self.metric = terms, terms.name, terms.metric
        self.mirrors = mirrors_among(terms.labels) if terms.for_pairs else {}
        self.scale = Scale(terms.metric, terms.labels, terms.for_pairs, bounds=terms.bounds, mirrors=self.mirrors)
        self.bounds = terms.bounds
        if terms.for_pairs:
            self.answer_count = 2
            self.deadlock_label = "tie" if "tie" in terms.labels else None
        label: dict[str, Any] = {"type": "string", "enum": [*terms.labels]}
        choices = f"one of {json_text(terms.labels)}"
        if terms.bounds and not terms.labels:
            label, choices = {"type": "number"}, "a number from {} to {}".format(*map(number_label, terms.bounds))
        # A browser's form sends CRLF, which alone must not make a new version.
        rubric = terms.rubric.replace("\r\n", "\n").strip()
        if terms.meanings:
            rubric += "\n\nWhat the labels mean:" + "".join(f"\n- {k}: {v}" for k, v in terms.meanings.items())
        task = TWO_ANSWERS if terms.for_pairs else ONE_ANSWER
        self.prompt = PROMPT.format(task=task, data_rule=DATA_RULE, metric=self.metric, rubric=rubric, choices=choices)
        self.schema = strict_object(reason={"type": "string"}, label=label, confidence=CONFIDENCE)

    def check(self, content: Content) -> None:
        super().check(content)
        if self.terms.needs_contexts and "contexts" not in content:
            raise Invalid(f"bundle.contexts: is required, as {self.name} judges an answer against its passages")

    def own_sections(self, content: Content) -> list[Section]:
        return [("candidate_citations", content.get("candidate_citations")), *super().own_sections(content)]

    def read(self, reply: dict[str, Any], content: Content) -> Findings:
        if reply.get("label") is None:
            return {}
        given = str(reply["label"])
        try:
            label = self.scale.read(given if given in self.scale.labels else visible(given))
        except Invalid:
            return {}
        detail, score = {"reason": read_prose(reply.get("reason"))}, float(label) if self.bounds else None
        return {self.metric: Finding(label, read_number(reply.get("confidence")), score, detail)}

    def respond(self, findings: Findings) -> RubricFinding:
        finding = findings[self.metric]
        return {
            "metric": self.metric,
            "label": finding.label,
            "score": finding.score,
            "reason": finding.detail.get("reason", ""),
            "confidence": finding.confidence,
        }
