"""A subject's page: why it stands where it does."""

from typing import Any, NamedTuple

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from evals.console import plots
from evals.console.pages import page_of, show
from evals.console.rows import subject_rows
from evals.console.steps import Reading
from evals.decisions import estimates
from evals.stats import risk
from evals.validation import readings, runs
from evals.validation.disagreements import describe, disagreements
from evals.validation.evidence import Evidence
from evals.validation.gate import Counts
from evals.validation.records import read_record
from judges.models import Subject

RUNS_PLOTTED = 100
EVENTS_SHOWN = 20
DISAGREEMENTS_PER_PAGE = 20


class Floor(NamedTuple):
    name: str
    about: str
    need: float
    have: float | None
    is_met: bool
    is_count: bool = False
    is_ceiling: bool = False


def subject_page(request: HttpRequest, subject_id: str) -> HttpResponse:
    subject = readings.find_subject(subject_id)
    (row,), damage = subject_rows(subject)
    evidence, reading = Evidence.of(subject), row.reading
    curve = risk.risk_coverage_curve(*evidence.confidence_and_error)
    return show(
        request,
        "subject",
        title=subject.judge_id,
        subject=subject,
        row=row,
        reading=reading,
        damage=damage,
        is_stale=runs.changed_subjects().filter(id=subject.id).exists(),
        floors=floors(reading, evidence.counts),
        counts=evidence.counts,
        classes=evidence.gold.classes,
        matrix=matrix(evidence, reading),
        disagreement_count=len(disagreements(evidence)),
        history=plots.kappa_history(latest_runs(subject), settings.FLOORS.judge_kappa_floor),
        risk=plots.risk_and_coverage(curve, reading["selective_risk"] or {}, settings.MAX_RISK),
        max_risk=settings.MAX_RISK,
        estimate=estimates.estimate(evidence),
        traffic=traffic_shares(reading["anchor"]) if reading["anchor"] else [],
        events=subject.events.order_by("-id")[:EVENTS_SHOWN],
    )


def floors(reading: Reading, counts: Counts) -> list[Floor]:
    """Counts are today's. Figures are the last run's, and the gate says whether they passed."""
    need, refused = settings.FLOORS, {refusal["floor"] for refusal in reading["refusals"]}

    def count(name: str, about: str, least: int, have: int) -> Floor:
        return Floor(name, about, least, have, have >= least, is_count=True)

    def figure(name: str, about: str, bound: float, key: str, *, is_ceiling: bool = False) -> Floor:
        return Floor(name, about, bound, reading.get(key), name not in refused, is_ceiling=is_ceiling)

    for_all = [
        count("JudgeValidationMinN", "Labelled items with a verdict", need.judge_validation_min_n, counts.n),
        count("IAAOverlapMinN", "Items labelled by two people", need.iaa_overlap_min_n, len(counts.overlap)),
        figure("JudgeKappaFloor", "The judge agrees with people (κ)", need.judge_kappa_floor, "kappa"),
        figure("GoldSetIAAFloor", "People agree with each other (α)", need.gold_set_iaa_floor, "iaa"),
    ]
    for_pairs = [
        count("SwapSetMinPairs", "Pairs judged in both orders", need.swap_set_min_pairs, counts.swap_pairs),
        figure("SwapFlipCeiling", "Share of pairs that flip", need.swap_flip_ceiling, "swap_flip", is_ceiling=True),
    ]
    return for_all + for_pairs if counts.is_pairwise else for_all


def matrix(evidence: Evidence, reading: Reading) -> list[dict[str, Any]]:
    """A row for each of people's classes. A cell's shade is its share of that row."""
    classes = evidence.gold.classes
    return [
        {
            "gold": gold,
            "cells": [
                {"judge": judge, "count": count, "shade": count and round(12 + 33 * count / sum(counts))}
                for judge, count in zip(classes, counts, strict=True)
            ],
            **(reading["per_class"] or {}).get(gold, {"precision": None, "recall": None}),
        }
        for gold, counts in zip(classes, evidence.counts.confusion, strict=True)
    ]


def traffic_shares(anchor: dict[str, Any]) -> list[tuple[str, float | None, float | None]]:
    """Each class's share at promotion, and at the latest look."""

    def share(counts: dict[str, int], name: str) -> float | None:
        return counts[name] / total if (total := sum(counts.values())) else None

    before, now = anchor["traffic_at_promotion"], anchor["traffic"]
    return [(name, share(before, name), share(now, name)) for name in now]


def latest_runs(subject: Subject) -> list[plots.PlottedRun]:
    latest = subject.runs.order_by("-id").values_list("at", "record", "event__kind")[:RUNS_PLOTTED]
    return [plots.PlottedRun(at, read_record(record) or {}, kind or "") for at, record, kind in latest][::-1]


@require_POST
def validate_now(request: HttpRequest, subject_id: str) -> HttpResponse:
    subject = readings.find_subject(subject_id)
    runs.validate_on_request(subject, request.user.get_username())
    if refusals := readings.reading_of(subject)["refusals"]:
        messages.warning(request, f"The run was refused. {refusals[0]['text']}")
    else:
        messages.success(request, "The run passed every floor.")
    return redirect("admin:subject", subject.id)


def disagreements_page(request: HttpRequest, subject_id: str) -> HttpResponse:
    evidence = Evidence.of(readings.find_subject(subject_id))
    gold, judge = request.GET.get("people", ""), request.GET.get("judge", "")
    page = page_of(request, disagreements(evidence, gold, judge), DISAGREEMENTS_PER_PAGE)
    return show(
        request,
        "disagreements",
        title="Disagreements",
        subject=evidence.subject,
        classes=evidence.gold.classes,
        gold=gold,
        judge=judge,
        page=page,
        rows=zip(page, describe(evidence, list(page)), strict=True),
    )
