"""The bodies of the judge routes. Each becomes one or more jobs."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from eirel.values.inputs import NO_TEXTS, Input, Segment, Texts
from judges.composite.score import Attestation
from judges.definitions.content import Content, content_of
from judges.definitions.kinds import EVAL, MULTI, PAIRWISE, JudgeKind
from judges.definitions.kinds.base import reference_of
from judges.definitions.versions import MAX_PANEL, voters
from judges.grading.jobs import Job
from judges.ledger.records import DEFAULT_SEGMENT, NewCall, NewItem

OracleSource = Literal["deterministic", "three_oracle"]
Turns = Annotated[list[dict[str, str]], Field(fail_fast=True)]


class Part(NamedTuple):
    """What one judge is asked."""

    role: JudgeKind
    content: Content
    swap: bool = False


class Bundle(Input):
    question: str
    answers: Annotated[Texts, Field(description="Two for pairwise, otherwise one.")]
    constraints: str | None = None
    attached_summary: str | None = None
    attached_full: str | None = None
    conversation_summary: str | None = None
    conversation_recent: Turns | None = None


class JudgeRequest(Input):
    bundle: Bundle
    expected_answer: Annotated[
        str | None, Field(description='Each line is a required claim, and " | " separates alternatives.')
    ] = None
    segment: Annotated[Segment, Field(description="The slice of traffic that trust is measured on.")] = DEFAULT_SEGMENT
    panel: Annotated[int, Field(ge=1, le=MAX_PANEL, description="How many votes to take.")] = 1

    def parts(self, role: JudgeKind) -> list[Part]:
        return [Part(role, self.content(type(self)))]

    def checked_parts(self, role: JudgeKind) -> list[Part]:
        parts = self.parts(role)
        for part in parts:
            part.role.check(part.content)
        return parts

    def jobs(self, role: JudgeKind, purpose: str) -> list[Job]:
        segment, models = self.segment or DEFAULT_SEGMENT, voters(self.panel)
        jobs = []
        for judge, content, swap in self.checked_parts(role):
            item, orders = NewItem.of(content, judge.name, segment), (False, True)[: 1 + swap]
            jobs.append(Job(judge, content, item, models, orders, purpose, NewCall(purpose, item.case)))
        return jobs

    def content(self, shape: type["JudgeRequest"]) -> Content:
        """The fields that a request of that shape would carry."""
        return content_of(vars(self.bundle) | {name: getattr(self, name) for name in shape.__pydantic_fields__})


class EvalRequest(JudgeRequest):
    expected_claims: Texts = NO_TEXTS
    must_not_claim: Texts = NO_TEXTS
    required_tool: str | None = None
    oracle_source: OracleSource = "deterministic"


class MultiRequest(JudgeRequest):
    candidate_citations: Texts = NO_TEXTS
    applicable_metrics: Annotated[Texts | None, Field(description="Left out, it means all three.")] = None


class PairwiseRequest(JudgeRequest):
    swap: Annotated[bool, Field(description="Judge both orders. A disagreement is a tie.")] = False

    def parts(self, role: JudgeKind) -> list[Part]:
        return [Part(role, self.content(PairwiseRequest), self.swap)]


class RubricRequest(JudgeRequest):
    candidate_citations: Texts = NO_TEXTS


class TaskRequest(EvalRequest, MultiRequest, PairwiseRequest, Attestation):
    baseline_answer: Annotated[str | None, Field(description="Answer B of the pairwise comparison.")] = None

    def parts(self, role: JudgeKind) -> list[Part]:
        """The same items as the three routes would make, called one by one."""
        graded = self.content(EvalRequest)
        reference = content_of({**vars(self.bundle), "expected_answer": reference_of(graded)})
        parts = [Part(EVAL, graded), Part(MULTI, self.content(MultiRequest) | reference)]
        if self.baseline_answer is not None:
            pair = reference | {"answers": [*self.bundle.answers, self.baseline_answer]}
            parts.append(Part(PAIRWISE, pair, self.swap))
        return parts
