"""A subject's page: why it stands where it does."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotation.labels.gold import labels_of_unknown_order
from evals.console import plots
from evals.console.pages import show
from evals.console.rows import Row, subject_rows
from evals.decisions import estimates
from evals.decisions.study import Study, study_of
from evals.validation import findings, readings, runs
from evals.validation.findings import Findings
from evals.validation.readings import Reading
from evals.validation.records import read_record
from judges.definitions.catalogue import version_of
from judges.models import Subject

RUNS_PLOTTED = 100
EVENTS_SHOWN = 20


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
    study, anchor = study_of(subject), row.reading["anchor"]
    return show(
        request,
        "subject",
        **cards_of(study, row),
        title=subject.judge_id,
        damage=damage,
        is_stale=runs.changed_subjects().filter(id=subject.id).exists(),
        version=version_of(subject),
        set_aside=labels_of_unknown_order(subject.membership.pool) if study.scale.for_pairs else 0,
        history=plots.kappa_history(latest_runs(subject), settings.FLOORS.judge_kappa_floor),
        traffic=traffic_shares(anchor) if anchor else [],
        events=subject.events.order_by("-id")[:EVENTS_SHOWN],
    )


def cards_of(study: Study, row: Row) -> dict[str, Any]:
    """What a judge's page and a report both show."""
    found, reading = findings.of(study.subject), row.reading
    return {
        "subject": study.subject,
        "row": row,
        "reading": reading,
        "found": found,
        "floors": floors(reading, found),
        "matrix": matrix(found),
        "disagreement_count": sum(found["disagreements"].values()),
        "risk": plots.risk_and_coverage(found["risk_curve"], reading["selective_risk"] or {}, settings.MAX_RISK),
        "max_risk": settings.MAX_RISK,
        "estimate": estimates.estimate(study),
    }


def floors(reading: Reading, found: Findings) -> list[Floor]:
    """Counts and figures are the last run's, and the gate says whether they passed."""
    need, refused = settings.FLOORS, {refusal["floor"] for refusal in reading["refusals"]}

    def count(name: str, about: str, least: int, have: int) -> Floor:
        return Floor(name, about, least, have, have >= least, is_count=True)

    def figure(name: str, about: str, bound: float, have: float | None, *, is_ceiling: bool = False) -> Floor:
        return Floor(name, about, bound, have, name not in refused, is_ceiling=is_ceiling)

    for_all = [
        count("JudgeValidationMinN", "Labelled items with a verdict", need.judge_validation_min_n, found["n"]),
        count("IAAOverlapMinN", "Items labelled by two people", need.iaa_overlap_min_n, found["overlap_n"]),
        figure("JudgeKappaFloor", "The judge agrees with people (κ)", need.judge_kappa_floor, reading.get("kappa")),
        figure("GoldSetIAAFloor", "People agree with each other (α)", need.gold_set_iaa_floor, reading.get("iaa")),
    ]
    for_pairs = [
        count("SwapSetMinPairs", "Pairs judged in both orders", need.swap_set_min_pairs, found["swap_pairs"]),
        figure(
            "SwapFlipCeiling",
            "Share of pairs that flip",
            need.swap_flip_ceiling,
            reading.get("swap_flip"),
            is_ceiling=True,
        ),
    ]
    return for_all + for_pairs if found["is_pairwise"] else for_all


def matrix(found: Findings) -> list[dict[str, Any]]:
    """A row for each of people's classes. A cell's shade is its share of that row."""
    classes = found["classes"]
    return [
        {
            "gold": gold,
            "cells": [
                {"judge": judge, "count": count, "shade": count and round(12 + 33 * count / sum(counts))}
                for judge, count in zip(classes, counts, strict=True)
            ],
            **found["per_class"][gold],
        }
        for gold, counts in zip(classes, found["confusion"], strict=True)
    ]


def traffic_shares(anchor: Mapping[str, Any]) -> list[tuple[str, float | None, float | None]]:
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
