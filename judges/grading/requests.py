"""The bodies of the judge routes. Each becomes one or more jobs."""

from typing import Annotated, Any, NamedTuple

from pydantic import Field

from eirel.values.inputs import Segment, storable
from judges.composite.score import Attestation
from judges.definitions.content import (
    Bundle,
    Cited,
    Content,
    Dimensions,
    Expectations,
    OracleSource,
    Referenced,
    Turns,
    content_of,
    stated_reference,
    turns_before_answer,
)
from judges.definitions.kinds import EVAL, MULTI, PAIRWISE, JudgeKind
from judges.definitions.origins import Origin
from judges.definitions.versions import MAX_PANEL, voters
from judges.grading.jobs import Job
from judges.ledger.records import DEFAULT_SEGMENT, NewCall, NewItem

__all__ = ["OracleSource", "Turns"]

MAX_UNKNOWN_KEYS = 50


class Part(NamedTuple):
    """What one judge is asked."""

    role: JudgeKind
    content: Content
    swap: bool = False


def unknown_keys(body: dict[str, Any]) -> list[str]:
    """Of a valid request's bundle: what its sender may think that the judge has read."""
    bundle = body["bundle"]
    if bundle.keys() <= Bundle.__pydantic_fields__.keys():
        return []
    unknown = [key for key in bundle if key not in Bundle.__pydantic_fields__ and key not in body]
    return [storable(key[:100]) for key in unknown if bundle[key] is not None][:MAX_UNKNOWN_KEYS]


class JudgeRequest(Origin, Referenced):
    bundle: Bundle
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
            item, orders = NewItem.of(content, judge.name, segment, case=self.case), (False, True)[: 1 + swap]
            call = NewCall(purpose, item.case, self.candidate, self.metadata_text)
            jobs.append(Job(judge, content, item, models, orders, purpose, call))
        return jobs

    def content(self, shape: type["JudgeRequest"]) -> Content:
        """The fields that a request of that shape would carry."""
        return content_of(vars(self.bundle) | {name: getattr(self, name) for name in shape.__pydantic_fields__})


class EvalRequest(Expectations, JudgeRequest):
    pass


class MultiRequest(Dimensions, Cited, JudgeRequest):
    pass


class PairwiseRequest(JudgeRequest):
    swap: Annotated[bool, Field(description="Judge both orders. A disagreement is a tie.")] = False

    def parts(self, role: JudgeKind) -> list[Part]:
        return [Part(role, self.content(PairwiseRequest), self.swap)]


class RubricRequest(Cited, JudgeRequest):
    pass


class TaskRequest(Attestation, EvalRequest, MultiRequest, PairwiseRequest):  # type: ignore[misc]
    baseline_answer: Annotated[str | None, Field(description="Answer B of the pairwise comparison.")] = None

    def parts(self, role: JudgeKind) -> list[Part]:
        """The same items as the three routes would make, called one by one."""
        graded = self.content(EvalRequest)
        reference = content_of({**vars(self.bundle), "expected_answer": stated_reference(graded)})
        parts = [Part(EVAL, graded), Part(MULTI, self.content(MultiRequest) | reference)]
        if self.baseline_answer is not None:
            # The conversation stops where the rivals part, or it would show one of them as the real answer.
            answers = [*reference.get("answers", ()), self.baseline_answer]
            pair = content_of(reference | {"answers": answers, "messages": turns_before_answer(reference)})
            parts.append(Part(PAIRWISE, pair, self.swap))
        return parts
