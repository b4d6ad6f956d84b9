"""Tries the configured provider with a few made-up items, by the path that every call takes. It stores nothing."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from eirel.runtime.event_loop import run_on_loop
from judges.definitions.layout import BYTES_PER_TOKEN
from judges.definitions.versions import JudgeVersion
from judges.grading.calls import Judge, judge_in_use
from judges.grading.jobs import total_cost
from judges.ledger.records import NewVerdict
from judges.models import Purpose
from judges.provider.asking import TimeLimit, current_provider
from judges.provider.dialect import Dialect, Wording
from judges.provider.failures import JudgeFailure

QUESTION, RIGHT, WRONG = "What is the capital of France?", "The capital is Paris.", "The capital is Lyon."
FILLER = "The harbour office opens at nine, and the ferry leaves an hour later. "
# The first exchange only has to show that somebody is there: a real call adapts to these, or waits them out.
SIGNS_OF_LIFE = {"rejected", "too_long", "rate_limited"}


@dataclass(frozen=True)
class Step:
    name: str
    is_passed: bool
    remark: str
    seconds: float
    cost_usd: float | None = None


@dataclass(frozen=True)
class Trial:
    name: str
    judge: str
    body: dict[str, Any]
    is_right: Callable[[NewVerdict], bool]


def check_provider() -> Iterator[Step]:
    """Stops after the first step if the provider cannot be used at all."""
    version = judge_in_use("eval").version
    yield (reached := run_on_loop(_reach(version)))
    for trial in _trials(version) if reached.is_passed else ():
        yield run_on_loop(_try(trial, judge_in_use(trial.judge)))


def refused_parameters() -> list[str]:
    async def read() -> list[str]:
        return sorted({name for dialect in current_provider().dialects.values() for name in dialect.refused})

    return run_on_loop(read())


def _trials(version: JudgeVersion) -> list[Trial]:
    def request(*answers: str, question: str = QUESTION, **fields: Any) -> dict[str, Any]:
        return {"bundle": {"question": question, "answers": answers}, "expected_answer": "Paris", **fields}

    filler = FILLER * (version.budget_tokens * BYTES_PER_TOKEN // len(FILLER))
    long_request = request(RIGHT, question=f"{QUESTION} These notes do not matter. {filler}")
    return [
        Trial("A right answer", "eval", request(RIGHT), lambda verdict: verdict.label == "correct"),
        Trial("A wrong answer", "eval", request(WRONG), lambda verdict: verdict.label not in {"", "correct"}),
        Trial("Three scores", "multi", request(RIGHT), lambda verdict: verdict.score is not None),
        Trial("A pair", "pairwise", request(RIGHT, WRONG), lambda verdict: verdict.label == "A"),
        Trial("The pair, reversed", "pairwise", request(WRONG, RIGHT), lambda verdict: verdict.label == "B"),
        Trial("An item as long as the token budget", "eval", long_request, lambda verdict: verdict.label == "correct"),
    ]


async def _reach(version: JudgeVersion) -> Step:
    client, started, failure = current_provider().client, time.monotonic(), None
    wording = Wording("Reply in JSON.", "Reply with {}.", {}, 0, 16, version.extra_body)
    try:
        async with asyncio.timeout(settings.JUDGE_TIMEOUT_SECONDS):
            await client.complete(Dialect(version.models[0]).request(wording))
    except TimeoutError:
        failure = JudgeFailure("timeout")
    except JudgeFailure as refusal:
        failure = None if refusal.name in SIGNS_OF_LIFE else refusal
    remark = _explained(failure) if failure else "It answers."
    return Step("The address, key and model", not failure, remark, time.monotonic() - started)


async def _try(trial: Trial, judge: Judge) -> Step:
    started = time.monotonic()
    # As a replay, no stored verdict can stand in for the provider's.
    gradings = await judge.call(trial.body, Purpose.REPLAY).grade(TimeLimit.for_live_call())
    verdicts = [verdict for grading in gradings for verdict in grading.verdicts]
    failure = next(filter(None, (grading.failure for grading in gradings)), None)
    is_passed = not failure and all(map(trial.is_right, verdicts))
    said = ", ".join(verdict.label or "nothing" for verdict in verdicts)
    remark = _explained(failure) if failure else f"It said {said}{'' if is_passed else ', which is not right'}."
    if spoiled := sum(grading.unreadable_replies for grading in gradings):
        remark += f" Unreadable replies: {spoiled}."
    cost = total_cost([grading.cost_usd for grading in gradings])
    return Step(trial.name, is_passed, remark, time.monotonic() - started, cost)


def _explained(failure: JudgeFailure) -> str:
    """With the provider's own words, which no log or response may hold. Here the operator reads them."""
    complaint, key = failure.complaint, settings.JUDGE_API_KEY.lower()
    words = complaint.message.replace(key, "[the key]") if key else complaint.message
    told = " ".join(filter(None, [str(complaint.status or ""), words[:300]]))
    return f"{failure.detail} ({told})" if told else failure.detail
