"""Asks one version about one item: its embedded rules, or each model of its panel."""

import asyncio
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from eirel.runtime.event_loop import off_loop_if_large
from judges import embedded
from judges.definitions.content import Content, reference_of
from judges.definitions.kinds import Findings
from judges.definitions.layout import BYTES_PER_TOKEN, Layout, fence, fit
from judges.definitions.versions import JudgeVersion
from judges.provider.asking import Question, TimeLimit
from judges.provider.dialect import Wording
from judges.provider.failures import JudgeFailure
from judges.provider.prices import Meter

T = TypeVar("T")

# A model's first vote is greedy. Its further votes are sampled, or they would only repeat it.
REPEAT_VOTE_TEMPERATURE = 0.7
# A longer prompt may end in a timeout or a dropped connection, which would look like an outage and open the gates.
MAX_CHARACTERS_OVER_BUDGET = 400_000
# The embedded judge would hold up other calls with more.
QUICK_CHARACTERS = 5000
# The embedded judge has no budget of its own, and reports what a model would be spared by default.
USUAL_BUDGET = 32_000


@dataclass(slots=True)
class Vote:
    model: str
    findings: Findings = field(default_factory=dict)
    failure: JudgeFailure | None = None


async def together(work: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """Like gather, but one coroutine needs no task of its own."""
    return [await work[0]] if len(work) == 1 else await asyncio.gather(*work)


def layout(version: JudgeVersion, content: Content) -> Layout:
    return fit(content, version.kind.sections(content), version.kind.extras, version.budget_tokens or USUAL_BUDGET)


@dataclass(slots=True)
class Ballot:
    """One item in one order, and what has been spent on it."""

    content: Content
    case: str
    size: int
    time_limit: TimeLimit
    meter: Meter = field(default_factory=Meter)

    async def votes(self, version: JudgeVersion) -> list[Vote]:
        if version.is_embedded:
            votes = [await self._vote_locally(version)]
        else:
            user = await off_loop_if_large(self.size, lambda: fence(layout(version, self.content).sections))
            if version.kind.gates and len(user) > version.budget_tokens * BYTES_PER_TOKEN + MAX_CHARACTERS_OVER_BUDGET:
                return [Vote(version.model, failure=JudgeFailure("too_long"))]
            system = version.prompt_for(self.content, self.case)
            votes = await together([self._vote(version, system, user, index) for index in range(len(version.models))])
        if version.score_maps:
            for vote in votes:
                vote.findings = {metric: version.mapped(metric, finding) for metric, finding in vote.findings.items()}
        return votes

    async def _vote_locally(self, version: JudgeVersion) -> Vote:
        reference, judge = reference_of(self.content) or "", version.kind.judge_locally
        if self.size <= QUICK_CHARACTERS and all(
            embedded.is_quick(each, reference) for each in self.content["answers"]
        ):
            findings = judge(self.content)
        else:
            findings = await asyncio.to_thread(judge, self.content)
        if findings is None:
            return Vote(version.model, failure=JudgeFailure("not_configured"))
        return Vote(version.model, findings)

    async def _vote(self, version: JudgeVersion, system: str, user: str, index: int) -> Vote:
        kind, content, vote = version.kind, self.content, Vote(version.models[index])
        temperature = REPEAT_VOTE_TEMPERATURE if vote.model in version.models[:index] else 0
        wording = Wording(system, user, version.reply_schema, temperature, version.max_tokens, version.extra_body)
        try:
            question = Question(
                vote.model, wording, lambda reply: kind.read(reply, content), self.meter, self.time_limit
            )
            vote.findings = await question.ask()
            if len(vote.findings) < len(kind.metrics(content)):
                self.meter.unreadable_replies += 1
                wording.is_repeat = True
                vote.findings = await question.ask() | vote.findings
        except JudgeFailure as failure:
            # The dimensions already scored still stand: an error would bypass their gates.
            vote.failure = None if vote.findings else failure
        return vote
