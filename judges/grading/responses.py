"""Writes the response to a call, from its verdicts and what the registry says of their subjects."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings

from judges.composite.score import Attestation, CompositeRequest, composite
from judges.definitions.kinds import Finding, Findings
from judges.grading.calls import JudgeCall
from judges.grading.jobs import Grading, total_cost
from judges.grading.requests import TaskRequest
from judges.ledger.records import NewVerdict, Trust
from judges.provider.failures import JudgeFailure

PREFERENCE_SCORES = {"A": 1.0, "tie": 0.5, "B": 0.0}
UNKNOWN = Trust()


def failure_in(gradings: Sequence[Grading]) -> JudgeFailure | None:
    """One failed judge fails a task: a composite without it would bypass that judge's gates."""
    return next((grading.failure for grading in gradings if grading.failure), None)


def respond(call: JudgeCall, gradings: Sequence[Grading], trust: Mapping[str, Trust] | None) -> dict[str, Any]:
    """`trust` is None if the verdicts are not in the ledger. Raises if there is no verdict to give."""
    if failure := failure_in(gradings):
        raise failure
    parts = [_respond_to_job(grading, trust) for grading in gradings]
    for part in parts:
        part["omitted"] += call.unknown_keys
    if isinstance(call.request, TaskRequest):
        return _respond_to_task(call.request, call.jobs[0].content["answers"][0], *parts)
    return parts[0]


def _respond_to_job(grading: Grading, trust: Mapping[str, Trust] | None) -> dict[str, Any]:
    job = grading.job
    given = [verdict for verdict in grading.verdicts if verdict.label]
    # In reverse, so that the original order speaks where both do.
    findings: Findings = {
        verdict.subject.metric: Finding(verdict.label, verdict.confidence, verdict.score, verdict.detail or {})
        for verdict in reversed(given)
    }
    extra: dict[str, Any] = {}
    if len(job.orders) == 2:
        extra["flipped"] = given[0].label != given[1].label if len(given) == 2 else None
        if extra["flipped"]:
            reason = "The verdict changed when the answers changed places."
            findings[job.role.metric] = Finding("tie", 0.0, detail={"reason": reason})
    if votes := {verdict.subject.metric: verdict.votes for verdict in reversed(given) if verdict.votes}:
        extra["votes"] = votes
    standings = [(trust or {}).get(subject.id, UNKNOWN) for subject in job.subjects.values()]
    enough = {"certified"} if settings.REQUIRE_CERTIFIED else {"certified", "provisional"}
    is_measured = bool(findings) and all(standing.assurance in enough for standing in standings)
    if any(standing.accept_threshold is not None for standing in standings):
        extra["accepted"] = not extra.get("flipped") and all(_is_accepted(v, trust or {}) for v in grading.verdicts)
    return {
        **job.role.respond(findings),
        "cost_usd": grading.cost_usd,
        "req_id": job.item.req_id if trust is not None and grading.verdicts else None,
        "subject_ids": [subject.id for subject in job.subjects.values()],
        "omitted": job.layout(job.content)[1],
        "abstained": [metric for metric in job.subjects if metric not in findings],
        "evidence": "measured" if is_measured else "reported",
        **extra,
    }


def _is_accepted(verdict: NewVerdict, trust: Mapping[str, Trust]) -> bool:
    threshold = trust.get(verdict.subject.id, UNKNOWN).accept_threshold
    return threshold is not None and verdict.confidence is not None and verdict.confidence >= threshold


def _respond_to_task(
    request: TaskRequest,
    answer: str,
    graded: dict[str, Any],
    scored: dict[str, Any],
    compared: dict[str, Any] | None = None,
) -> dict[str, Any]:
    inputs = {name: getattr(request, name) for name in Attestation.model_fields}
    for metric in ("grounded_correctness", "instruction_safety"):
        if scored[metric]:
            inputs[f"{metric}_score"] = scored[metric]["score"]
    if compared:
        inputs["pairwise_preference_score"] = PREFERENCE_SCORES[compared["winner"]]
    whole = CompositeRequest(outcome=graded["outcome"], candidate_response=answer, **inputs)
    return {
        "eval": graded,
        "multi": scored,
        "pairwise": compared,
        "composite": composite(whole, settings.MIN_TURN_COST_USD),
        "cost_usd": total_cost(
            [part["cost_usd"] for part in (graded, scored, compared) if part and part["subject_ids"]]
        ),
    }
