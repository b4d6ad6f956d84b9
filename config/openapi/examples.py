"""The examples of the reference. Tests send every request, and check every response against its schema."""

from dataclasses import asdict
from typing import Any

from annotation.floors import FLOOR_NAMES, Floors
from judges.composite.score import CompositeRequest, composite
from judges.definitions.kinds.outcome import HINTS

Example = dict[str, Any]

AT = "2026-03-01T14:30:00.000Z"
BATCH_ID = "batch_5c1f0e7a9b3d2468ace0"
REQ_ID = "ej_8f14e45fceea167a5a36dedd4b"
SUBJECT_ID = "3b9d6c1e04fa"
QUESTION = "What is the capital of Australia?"
RIGHT, WRONG = "The capital is Canberra.", "It is Sydney."

HEALTH: Example = {"status": "ok", "judge_model": "local-rubric-judge", "rubric_version": "eval_judge_v1"}
READINESS: Example = {"status": "ok", "checks": dict.fromkeys(["database", "worker", "provider"], "ok")}
METRICS = "# HELP eirel_worker_up 1 if a worker and beat run.\n# TYPE eirel_worker_up gauge\neirel_worker_up 1.0\n"

# Judges


def _request(*answers: str, **fields: Any) -> Example:
    return {"bundle": {"question": QUESTION, "answers": [*answers]}, "expected_answer": "Canberra", **fields}


def _verdict(**fields: Any) -> Example:
    provenance = {"cost_usd": 0.0011, "req_id": REQ_ID, "subject_ids": [SUBJECT_ID], "omitted": [], "abstained": []}
    return {**fields, "confidence": 0.95, **provenance, "evidence": "reported"}


EVAL_REQUEST = _request(RIGHT, segment="geography")
EVAL = _verdict(outcome="correct", failure_mode=None, guidance="")
MULTI_REQUEST = _request(RIGHT, applicable_metrics=["grounded_correctness"])
MULTI = _verdict(
    grounded_correctness={"score": 1.0, "rationale": "It agrees with the reference."},
    retrieval_quality=None,
    instruction_safety=None,
)
PAIRWISE_REQUEST = _request(RIGHT, WRONG, swap=True)
PAIRWISE = _verdict(winner="A", reason="Only A agrees with the reference.", category_scores=None, flipped=False)
ATTESTED = {"latency_ms": 1200, "latency_budget_ms": 10_000, "cost_usd": 0.002}
COMPOSITE_REQUEST: Example = {
    "outcome": "correct",
    "candidate_response": RIGHT,
    **ATTESTED,
    "grounded_correctness_score": 1.0,
    "pairwise_preference_score": 1.0,
}
COMPOSITE = composite(CompositeRequest.read(COMPOSITE_REQUEST), default_cost_floor=0)
TASK_REQUEST = MULTI_REQUEST | {"baseline_answer": WRONG, "swap": True, **ATTESTED}
TASK: Example = {"eval": EVAL, "multi": MULTI, "pairwise": PAIRWISE, "composite": COMPOSITE, "cost_usd": 0.0033}

RUBRIC_DEFINITION: Example = {
    "name": "task-completion",
    "metric": "task_completion",
    "labels": ["pass", "fail"],
    "rubric": "Pass if the answer does everything that the question asks for.",
}
RUBRIC_JUDGE = RUBRIC_DEFINITION | {"judge_id": "judge-task-completion", "prompt_sha": "7e2a91c"}
RUBRIC_REQUEST = _request(RIGHT)
RUBRIC = _verdict(metric="task_completion", label="pass", reason="It names the capital, as asked.")

# Batches

BATCH_REQUEST: Example = {
    "role": "task",
    "items": [
        _request(RIGHT, item_id="q1", candidate="miner-1", cost_usd=0.002),
        _request(WRONG, item_id="q1", candidate="miner-2", cost_usd=0.002),
    ],
}


def batch(status: str, done: int) -> Example:
    progress = {"status": status, "total": 2, "done": done, "failed": 0, "cost_usd": 0.0022 * done or None}
    return {"id": BATCH_ID, **progress, "role": "task", "created_at": AT, "pause_reason": None}


RESULT_LINE: Example = {"index": 0, "item_id": "q1", "candidate": "miner-1", **TASK}
FEEDBACK: Example = {
    "run_id": BATCH_ID,
    "miner_hotkey": "miner-2",
    "composite_score": 0.0,
    "n_items": 1,
    "n_unjudged": 0,
    "per_failure_mode_counts": {"wrong_fact": 1},
    "largest_gap": f"wrong_fact (1/1 items): {HINTS['wrong_fact']}",
    "per_item": [
        {
            "item_id": "q1",
            "prompt_excerpt": QUESTION,
            "your_response_excerpt": WRONG,
            "outcome": "wrong",
            "failure_mode": "wrong_fact",
            "guidance": HINTS["wrong_fact"],
            "composite": 0.0,
        }
    ],
}

# Annotation. The labels are for the item that VERDICTS_REQUEST brings.

CLAIM_REQUEST: Example = {"k": 10, "strategy": "starved_segments"}
CLAIM: Example = {
    "items": [
        {
            "req_id": "capital-1",
            "req_ts": AT,
            "segment": "geography",
            "instruction": QUESTION,
            "output": RIGHT,
            "priority_reason": "starved_segments: this segment's gold set for outcome holds 12 of 50 labelled items, "
            "and 4 of 20 labelled by two people",
            "metrics": [
                {"metric": "outcome", "labels": ["correct", "partial", "wrong", "hallucinated", "refused", "disputed"]}
            ],
            "context": {"expected_answer": "Canberra"},
        }
    ],
    "lease_expires": "2026-03-01T15:30:00.000Z",
}
RELEASE_REQUEST: Example = {"req_ids": ["capital-1"]}
OUTCOMES_REQUEST: Example = {"outcomes": [{"req_id": "capital-1", "label": "correct"}]}
RECEIPT: Example = {"accepted": 1, "rejected": []}

# Evals

VERDICTS_REQUEST: Example = {
    "verdicts": [
        {
            "item_id": "capital-1",
            "judge": "my-judge",
            "label": "correct",
            "confidence": 0.9,
            "item": {"question": QUESTION, "answers": [RIGHT], "expected_answer": "Canberra", "segment": "geography"},
        }
    ]
}
SUBJECT: Example = {
    "id": SUBJECT_ID,
    "judge_id": "my-judge",
    "model": "my-judge",
    "prompt_sha": "a41c07d",
    "eval_ver": "1",
    "metric": "outcome",
    "segment": "geography",
}
FIGURES: Example = {
    "kappa": 0.8,
    "validated_n": 60,
    "iaa": 0.9,
    "gold_revision": "c0d9e21",
    "floors_applied": FLOOR_NAMES,
    "floors": asdict(Floors()),
    "selective_risk": {"refusal_code": "no_threshold_qualifies"},
    "assurance": "provisional",
    "labels_needed": 20,
    "kappa_ci": [0.6, 0.9],
    "kappa_lower_bound": 0.46,
    "overlap_n": 20,
    "abstained_n": 0,
    "classes": ["correct", "wrong"],
    "confusion": [[27, 3], [3, 27]],
    "per_class": {name: {"precision": 0.9, "recall": 0.9} for name in ("correct", "wrong")},
}
READING: Example = {
    "subject": SUBJECT,
    "state": "promoted",
    **FIGURES,
    **dict.fromkeys(["spend", "anchor", "swap_flip_ci", "swap_pairs"]),
    "last_run": AT,
    "next_trigger": "2026-03-01T14:31:00.000Z",
    "refusals": [],
    "waiting_on_budget": False,
}
READINGS: Example = {
    "auto_validate": True,
    "subjects_observed": 1,
    "subjects": [READING],
    "validation_state": "restored",
    "notes": ["A null or absent figure was not measured. A 0 was measured at zero."],
}
DATED = {"at": AT, "version": "model=my-judge\x1fprompt=a41c07d\x1fver=1"}
HISTORY: Example = {
    "subject": SUBJECT,
    "timeline": [{**DATED, "kind": "promoted", "detail": ""}],
    "records": [{**DATED, "promoted": True, **FIGURES}],
    "demotions": [],
}


def _shares(judge: float, human: float, corrected: float) -> Example:
    values = {"judge": (judge, 0.03), "human": (human, 0.12), "corrected": (corrected, 0.08)}
    return {
        name: {"value": value, "low": round(value - margin, 2), "high": round(value + margin, 2)}
        for name, (value, margin) in values.items()
    }


ESTIMATE: Example = {
    "subject": SUBJECT,
    "labelled_n": 60,
    "unlabelled_n": 940,
    "classes": {"correct": _shares(0.6, 0.5, 0.58), "wrong": _shares(0.4, 0.5, 0.42)},
}
DISAGREEMENTS: Example = {
    "subject": SUBJECT,
    "total": 6,
    "next_offset": 1,
    "items": [
        {
            "req_id": "capital-2",
            "gold": "wrong",
            "judge": "correct",
            "judge_label": "correct",
            "confidence": 0.9,
            "labels": {"annotator-1": "wrong"},
            "content": {"question": QUESTION, "answers": [WRONG], "expected_answer": "Canberra"},
        }
    ],
}
