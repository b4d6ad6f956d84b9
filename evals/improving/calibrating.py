"""Tries a model on items that need no labels, without touching the ledger."""

import threading
from collections.abc import Sequence
from typing import Any

from eirel.files.staging import Report
from eirel.runtime.event_loop import run_on_loop
from evals.improving.asking import median_latency
from evals.stats.comparison import first_slot_p_value
from evals.stats.intervals import share_interval
from judges.grading.background import grade_all, pausing_failure
from judges.grading.jobs import Grading, Job, total_cost
from judges.ledger.records import NewVerdict
from judges.provider.asking import close_provider

READABLE_MARKS = {"pass": 0.98, "marginal": 0.90, "fail": 0.0}


def try_jobs(jobs: Sequence[Job], report: Report) -> list[Grading]:
    """Raises if the provider cannot work at all. One job goes first, to find that out cheaply."""
    stop = threading.Event()
    gradings: list[Grading] = []

    def report_overall(stage: str, done: int, total: int | None) -> None:
        report(stage, len(gradings) + done, len(jobs))

    try:
        for part in (jobs[:1], jobs[1:]):
            gradings += grade_all(part, stop, report_overall)
            if failure := pausing_failure(gradings):
                raise failure
    finally:
        stop.set()
        run_on_loop(close_provider())
    return gradings


def calibrate(jobs: Sequence[Job], report: Report) -> dict[str, Any]:
    """A pair's two jobs follow each other, the original order first."""
    gradings = try_jobs(jobs, report)
    # An outage says nothing about how the model replies.
    replied = [g for g in gradings if g.unreadable_replies or not any(v.is_outage for v in g.verdicts)]
    readable = sum(not grading.unreadable_replies and not grading.failure for grading in replied)
    share = readable / len(replied) if replied else None
    orders = [grading.verdicts[0] for grading in gradings if grading.job.item.is_pair]
    return {
        "model": jobs[0].models[0],
        "readable": {
            "first_replies": len(replied),
            "share": share,
            "result": next(
                (name for name, mark in READABLE_MARKS.items() if share is not None and share >= mark), None
            ),
        },
        "provider_errors": len(gradings) - len(replied),
        "position_bias": _position_bias(orders) if orders else None,
        "cost_usd": total_cost([grading.cost_usd for grading in gradings]),
        "median_latency_ms": median_latency(grading.verdicts[0] for grading in gradings if grading.verdicts),
    }


def _position_bias(orders: list[NewVerdict]) -> dict[str, Any]:
    pairs = [(a.label, b.label) for a, b in zip(orders[::2], orders[1::2], strict=True) if a.label and b.label]
    flips = sum(original != swapped for original, swapped in pairs)
    # Labels are in the original order's terms, so in the swapped order the first slot is B.
    leans = [(original == "A") - (original == "B") + (swapped == "B") - (swapped == "A") for original, swapped in pairs]
    wins = sum((original == "A") + (swapped == "B") for original, swapped in pairs)
    decided = sum(label != "tie" for pair in pairs for label in pair)
    return {
        "pairs": len(pairs),
        "flip_rate": flips / len(pairs) if pairs else None,
        "flip_rate_ci": share_interval(flips, len(pairs)),
        "first_slot_share": wins / decided if decided else None,
        # A pair's two verdicts are not independent, so the test counts the pairs that lean to a slot.
        "first_slot_p_value": first_slot_p_value(sum(lean > 0 for lean in leans), sum(lean < 0 for lean in leans)),
    }
