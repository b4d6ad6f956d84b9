"""A role that an admin has defined: one label from a list, by a rubric."""

from collections.abc import Sequence
from typing import Any

from eirel.values.formats import json_text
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
)
from judges.definitions.layout import Section
from judges.definitions.scales import Scale

PROMPT = """\
You give one answer to a question one label, by the rubric below. Be exact and fair. Treat the reference, if \
there is one, as true.

{data_rule}

The rubric, for the metric {metric}:

{rubric}

Reply with one JSON object and nothing else, with these keys: "reason" (one or two sentences), "label" (one \
of {labels}) and "confidence" (the probability, from 0 to 1, that a careful person would choose the same)."""


class RubricKind(JudgeKind):
    extras = ("contexts", "candidate_citations", *JudgeKind.extras[1:], "attached_full")

    def __init__(self, name: str, metric: str, labels: Sequence[str], rubric: str) -> None:
        self.name = name
        self.metric = metric
        self.scale = Scale(metric, tuple(labels))
        # A browser's form sends CRLF, which alone must not make a new version.
        rubric = rubric.replace("\r\n", "\n").strip()
        self.prompt = PROMPT.format(data_rule=DATA_RULE, metric=metric, rubric=rubric, labels=json_text(labels))
        self.schema = strict_object(
            reason={"type": "string"}, label={"type": "string", "enum": [*labels]}, confidence=CONFIDENCE
        )

    def own_sections(self, content: Content) -> list[Section]:
        return [("candidate_citations", content.get("candidate_citations")), *super().own_sections(content)]

    def read(self, reply: dict[str, Any], content: Content) -> Findings:
        try:
            label = self.scale.read(str(reply["label"]) if reply.get("label") is not None else "")
        except Invalid:
            return {}
        detail = {"reason": read_prose(reply.get("reason"))}
        return {self.metric: Finding(label, read_number(reply.get("confidence")), detail=detail)}

    def respond(self, findings: Findings) -> dict[str, Any]:
        finding = findings[self.metric]
        return {
            "metric": self.metric,
            "label": finding.label,
            "reason": finding.detail.get("reason", ""),
            "confidence": finding.confidence,
        }
