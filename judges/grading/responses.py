"""Writes the response to a call, from its verdicts and what the registry says of their subjects."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, cast

from django.conf import settings

from eirel.values.documents import Document
from eirel.values.inputs import Amount
from judges.composite.score import Attestation, CompositeRequest, CompositeScore, composite
from judges.definitions.kinds import EVAL, MULTI, PAIRWISE, Finding, Findings, JudgeKind
from judges.definitions.kinds.multi import MultiFinding
from judges.definitions.kinds.outcome import EvalFinding
from judges.definitions.kinds.pairwise import PairwiseFinding
from judges.definitions.kinds.rubric import RubricFinding
from judges.definitions.scales import SCORES
from judges.grading.calls import JudgeCall
from judges.grading.jobs import Grading, total_cost
from judges.grading.requests import TaskRequest
from judges.ledger.records import NewVerdict, Trust

UNKNOWN = Trust()
UNSCORED = "The judge gave no score."
OVERSIZE = "The request was too large to read."


class PanelVote(Document):
    model: str
    label: str | None


class Provenance(Document):
    cost_usd: Amount | None
    """What the judging cost. Null if the price is unknown."""
    req_id: str | None
    """The item in the ledger, which labels refer to. Null if nothing was recorded."""
    subject_ids: list[str]
    """The subjects behind this verdict, one for each metric."""
    version: str | None
    """The version of the judge that was asked."""
    decided_by: str | None
    """The model that gave the verdict. In a cascade, that can be the first judge."""
    omitted: list[str]
    """What the judge did not see: fields that the token budget cut, and unknown keys of the bundle."""
    abstained: list[str]
    """The requested metrics that got no verdict. Whatever is given for one is no judge's finding."""
    evidence: Literal["measured", "reported"]
    """`measured` if every subject behind the verdict is promoted."""
    reused: bool
    """Whether it repeats an earlier verdict on the same content, at no cost."""
    accepted: NotRequired[bool]
    """Whether the confidence reaches the subject's selective-risk threshold. Absent until it has one."""
    votes: NotRequired[dict[str, list[PanelVote]]]
    """A panel's votes, by metric."""
    flipped: NotRequired[bool | None]
    """With `swap`: whether the two orders disagreed. Null unless both gave a verdict."""


class EvalVerdict(EvalFinding, Provenance):
    pass


class MultiVerdict(MultiFinding, Provenance):
    """A dimension that was not requested is null. A gated one that the content kept from being scored is 0."""


class PairwiseVerdict(PairwiseFinding, Provenance):
    pass


class RubricVerdict(RubricFinding, Provenance):
    pass


class TaskVerdict(Document):
    eval: EvalVerdict
    multi: MultiVerdict
    pairwise: PairwiseVerdict | None
    """Null without a `baseline_answer`."""
    composite: CompositeScore
    cost_usd: Amount | None


def respond(call: JudgeCall, gradings: Sequence[Grading], trust: Mapping[str, Trust] | None) -> dict[str, Any]:
    """`trust` is None if the verdicts are not in the ledger. Raises if there is no verdict to give."""
    for grading in gradings:
        # A caller skips the gates after an error, so where there are gates, only an outage may be one.
        if grading.failure and not (call.request.FAILS_CLOSED and grading.failure.kind.is_content):
            raise grading.failure
    parts = [_respond_to_job(grading, trust, call.unknown_keys) for grading in gradings]
    if isinstance(call.request, TaskRequest):
        return _respond_to_task(call.request, call.jobs[0].content["answers"][0], *parts)
    return parts[0]


def respond_to_oversize(name: str) -> dict[str, Any]:
    """For multi or a task, whose body was thrown away unread."""
    graded, scored = (_unread(kind) for kind in (EVAL, MULTI))
    return _respond_to_task(Attestation(), "", graded, scored) if name == "task" else scored


def _unread(kind: JudgeKind) -> dict[str, Any]:
    provenance: Provenance = {
        "cost_usd": 0.0,
        "req_id": None,
        "subject_ids": [],
        "version": None,
        "decided_by": None,
        "omitted": ["bundle"],
        "abstained": kind.metrics({}),
        "evidence": "reported",
        "reused": False,
    }
    return {**kind.respond({metric: _closed_gate(OVERSIZE) for metric in kind.gates}), **provenance}


def _respond_to_job(grading: Grading, trust: Mapping[str, Trust] | None, unknown_keys: list[str]) -> dict[str, Any]:
    job, kind = grading.job, grading.job.kind
    given = [verdict for verdict in grading.verdicts if verdict.label]
    # In reverse, so that the original order speaks where both do.
    findings: Findings = {
        verdict.subject.metric: Finding(verdict.label, verdict.confidence, verdict.score, verdict.detail or {})
        for verdict in reversed(given)
    }
    abstained = [metric for metric in job.subjects if metric not in findings]
    closed = _closed(grading) if abstained else {}
    standings = [(trust or {}).get(subject.id, UNKNOWN) for subject in job.subjects.values()]
    enough = {"certified"} if settings.REQUIRE_CERTIFIED else {"certified", "provisional"}
    is_measured = bool(findings) and not closed and all(standing.assurance in enough for standing in standings)
    provenance: Provenance = {
        "cost_usd": grading.cost_usd,
        "req_id": job.item.req_id if trust is not None and grading.verdicts else None,
        "subject_ids": [subject.id for subject in job.subjects.values()],
        "version": job.version.id,
        "decided_by": given[0].decided_by or job.version.model if given else None,
        "omitted": job.omitted + unknown_keys,
        "abstained": abstained,
        "evidence": "measured" if is_measured else "reported",
        "reused": bool(given) and given[0].is_reused,
    }
    if len(job.orders) == 2:
        provenance["flipped"] = given[0].label != given[1].label if len(given) == 2 else None
        if provenance["flipped"]:
            reason = "The verdict changed when the answers changed places."
            findings[kind.metric] = Finding(kind.deadlock_label or given[0].label, 0.0, detail={"reason": reason})
    if votes := {verdict.subject.metric: verdict.votes for verdict in reversed(given) if verdict.votes}:
        provenance["votes"] = cast(dict[str, list[PanelVote]], votes)
    if any(standing.accept_threshold is not None for standing in standings):
        is_sure = all(_is_accepted(verdict, trust or {}) for verdict in grading.verdicts)
        provenance["accepted"] = is_sure and not provenance.get("flipped")
    return {**kind.respond(findings | closed), **provenance}


def _closed(grading: Grading) -> Findings:
    """What stands in for missing verdicts, so that an answer gains nothing by stopping its judge."""
    kind, reason = grading.job.kind, grading.failure.detail if grading.failure else UNSCORED
    if kind is PAIRWISE and grading.failure:
        # Only a task gets here, and its candidate is A.
        return {kind.metric: Finding("B", 0.0, detail={"reason": reason})}
    # No answer can cause the lack of a reference.
    missing = [each.subject.metric for each in grading.verdicts if not each.label and each.failure != "no_reference"]
    return {metric: _closed_gate(reason) for metric in missing if metric in kind.gates}


def _closed_gate(reason: str) -> Finding:
    return Finding("fail", 0.0, 0.0, {"rationale": f"{reason} The gate stays closed."})


def _is_accepted(verdict: NewVerdict, trust: Mapping[str, Trust]) -> bool:
    threshold = trust.get(verdict.subject.id, UNKNOWN).accept_threshold
    return threshold is not None and verdict.confidence is not None and verdict.confidence >= threshold


def _respond_to_task(
    attested: Attestation,
    answer: str,
    graded: dict[str, Any],
    scored: dict[str, Any],
    compared: dict[str, Any] | None = None,
) -> dict[str, Any]:
    inputs = {name: getattr(attested, name) for name in Attestation.model_fields}
    for metric in MULTI.gates:
        if scored[metric]:
            inputs[f"{metric}_score"] = scored[metric]["score"]
    if compared:
        inputs["pairwise_preference_score"] = SCORES[compared["winner"]]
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
