"""The bodies of the judge routes. Each becomes one or more jobs."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field

from eirel.values.inputs import Name, Segment, storable
from eirel.values.problems import Invalid
from judges.composite.score import Attestation
from judges.definitions.content import (
    Bundle,
    Cited,
    Content,
    Dimensions,
    Expectations,
    Referenced,
    content_of,
    stated_reference,
    turns_before_answer,
)
from judges.definitions.kinds import EVAL, MULTI, PAIRWISE
from judges.definitions.origins import Origin
from judges.definitions.versions import MAX_PANEL, JudgeVersion
from judges.grading.jobs import Job
from judges.ledger.records import DEFAULT_SEGMENT, NewCall, NewItem

MAX_UNKNOWN_KEYS = 50

# By judge id.
Versions = Mapping[str, JudgeVersion]


class Part(NamedTuple):
    """What one judge is asked."""

    version: JudgeVersion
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
    # Content that stops the judge gets the worst result, in place of an error.
    FAILS_CLOSED: ClassVar[bool] = False

    bundle: Bundle
    segment: Segment = DEFAULT_SEGMENT
    """The slice of traffic that trust is measured on."""
    panel: Annotated[int, Field(ge=1, le=MAX_PANEL)] | None = None
    """How many votes to take. By default as many as the version does, which is usually one."""
    version: Name = ""
    """The id of a version of the judge. By default, the one in use."""
    reuse: bool = False
    """Answer from this version's earlier verdict on the same content, if there is one."""

    def parts(self, versions: Versions) -> list[Part]:
        (version,) = versions.values()
        return [Part(version, self.content(type(self)))]

    def checked_parts(self, versions: Versions) -> list[Part]:
        parts = self.parts(versions)
        for part in parts:
            part.version.check(part.content)
            if part.swap and not part.version.kind.mirrors:
                raise Invalid("swap: needs labels that say which answer they are for, such as A and B")
        return parts

    def jobs(self, versions: Versions, purpose: str) -> list[Job]:
        jobs = []
        for version, content, swap in self.checked_parts(versions):
            item = NewItem.of(content, version.kind.name, self.segment or DEFAULT_SEGMENT, case=self.case)
            call = NewCall(purpose, item.case, self.candidate, self.metadata_text)
            jobs.append(Job(version, content, item, (False, True)[: 1 + swap], purpose, call, self.reuse))
        return jobs

    def content(self, shape: type["JudgeRequest"]) -> Content:
        """The fields that a request of that shape would carry."""
        own = vars(self) if shape is type(self) else {name: getattr(self, name) for name in shape.__pydantic_fields__}
        return content_of(vars(self.bundle) | own)


class EvalRequest(Expectations, JudgeRequest):
    pass


class MultiRequest(Dimensions, Cited, JudgeRequest):
    FAILS_CLOSED = True


class PairwiseRequest(JudgeRequest):
    swap: bool = False
    """For two answers: judge both orders. A disagreement is a tie."""

    def parts(self, versions: Versions) -> list[Part]:
        (part,) = super().parts(versions)
        return [part._replace(swap=self.swap and part.version.kind.answer_count == 2)]


class RubricRequest(Cited, PairwiseRequest):
    pass


class TaskRequest(Attestation, EvalRequest, MultiRequest, PairwiseRequest):
    FAILS_CLOSED = True

    baseline_answer: str | None = None
    """Answer B of the pairwise comparison."""

    def parts(self, versions: Versions) -> list[Part]:
        """The same items as the three routes would make, called one by one."""
        graded = self.content(EvalRequest)
        reference = content_of({**vars(self.bundle), "expected_answer": stated_reference(graded)})
        scored = self.content(MultiRequest) | reference
        parts = [Part(versions[EVAL.judge_id], graded), Part(versions[MULTI.judge_id], scored)]
        if self.baseline_answer is not None:
            # The conversation stops where the rivals part, or it would show one of them as the real answer.
            answers = [*reference.get("answers", ()), self.baseline_answer]
            pair = content_of(reference | {"answers": answers, "messages": turns_before_answer(reference)})
            parts.append(Part(versions[PAIRWISE.judge_id], pair, self.swap))
        return parts
