"""The buttons that tune a judge and fit a cascade, and the page on which each job reports."""

from typing import Any

import orjson
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from eirel.db import heartbeats
from eirel.values.inputs import MAX_NAME_LENGTH
from eirel.values.problems import Invalid
from evals.console.pages import show
from evals.improving import cascading, jobs, savings, tuning
from evals.improving.asking import DEFAULT_BUDGET_USD
from evals.models import Event, Improvement
from evals.validation import readings
from evals.validation.findings import Findings
from evals.validation.promotion import Kind
from judges.admin.versions import difference
from judges.definitions.catalogue import stored, version_of
from judges.definitions.choices import versions_in_use
from judges.definitions.versions import EMBEDDED_MODEL, JudgeVersion
from judges.models import Subject

REFRESH_SECONDS = 2
JOBS_SHOWN = 3
# Examples lengthen each call's prompt. Where the provider caches it, they add less than this.
COST_WITH_EXAMPLES = 2


class TuneOptions(forms.Form):
    budget = forms.FloatField(min_value=0)


class CascadeOptions(TuneOptions):
    first = forms.CharField(max_length=MAX_NAME_LENGTH, required=False)
    percent = forms.FloatField(min_value=0.01, max_value=100 * cascading.MAX_TOLERANCE)


def card_of(subject: Subject, version: JudgeVersion, found: Findings, *, is_in_use: bool) -> dict[str, Any]:
    dear = cascading.without_cascade(version)
    obstacle = cascading.why_impossible(subject, dear)
    calls = tuning.likely_calls(version, found["labelled"]["open"], found["labelled"]["sealed"])
    verdict_usd = (
        None if obstacle and not calls else savings.usual_cost(dear.subject(subject.metric, subject.segment).id)
    )
    # A verdict bears a share of a call that scores several metrics, and the whole of a panel's calls.
    call_usd = verdict_usd and verdict_usd * len(dear.kind.metrics({})) / len(dear.models)
    return {
        "subject": subject,
        "version": version,
        "budget": DEFAULT_BUDGET_USD,
        "tune_calls": calls,
        "tune_usd": call_usd and COST_WITH_EXAMPLES * calls * call_usd,
        "cascade_obstacle": obstacle,
        "has_embedded_judge": not obstacle and cascading.has_embedded_judge(dear.kind),
        "most_paid_items": cascading.MAX_PAID_ITEMS,
        "percent": 100 * cascading.DEFAULT_TOLERANCE,
        "saved": None if obstacle and not calls else savings.saved_by(subject, version),
        "audit": subject.audits.filter(candidate="").first() if version.cascade else None,
        "switched_off": None if obstacle or (version.cascade and is_in_use) else _switching_off(subject, dear),
        "jobs": subject.improvements.order_by("-id")[:JOBS_SHOWN],
    }


def _switching_off(subject: Subject, dear: JudgeVersion) -> Event | None:
    """It is news on the cascade's page, and on that of the judge that has taken over."""
    events = Event.objects.filter(kind=Kind.CASCADE_OFF, subject__judge_id=subject.judge_id, subject__model=dear.model)
    event = events.filter(subject__prompt_sha=dear.prompt_sha).order_by("-id").first()
    return event if event and not versions_in_use()[subject.judge_id].cascade else None


@require_POST
def start_tuning(request: HttpRequest, subject_id: str) -> HttpResponse:
    return _start(request, subject_id, Improvement.Kind.TUNE, _read(TuneOptions(request.POST)))


@require_POST
def start_cascade(request: HttpRequest, subject_id: str) -> HttpResponse:
    given = _read(CascadeOptions(request.POST))
    options = {
        "budget": given["budget"],
        "first": given["first"] or EMBEDDED_MODEL,
        "tolerance": given["percent"] / 100,
    }
    return _start(request, subject_id, Improvement.Kind.CASCADE, options)


def _read(form: forms.Form) -> dict[str, Any]:
    for name, errors in form.errors.items():
        raise Invalid(f"{name}: {errors[0]}")
    return form.cleaned_data


def _start(request: HttpRequest, subject_id: str, kind: str, options: dict[str, Any]) -> HttpResponse:
    job = jobs.ask_for(readings.find_subject(subject_id), kind, options, request.user.get_username())
    return redirect("admin:improvement", subject_id, job.pk)


def improvement_page(request: HttpRequest, subject_id: str, number: int) -> HttpResponse:
    job = get_object_or_404(Improvement.objects.select_related("subject"), subject=subject_id, pk=number)
    result = orjson.loads(job.result or "{}")
    made, parent = stored(result.get("version") or ""), version_of(job.subject)
    return show(
        request,
        "improvement",
        title="Tuning" if job.kind == Improvement.Kind.TUNE else "Fitting a cascade",
        job=job,
        subject=job.subject,
        result=result,
        is_in_use=bool(made) and versions_in_use().get(job.subject.judge_id) == made,
        redraft=difference(parent.prompt, made.prompt) if made and made.prompt != parent.prompt else "",
        has_worker=bool(job.ended_at) or heartbeats.WORKER in heartbeats.alive(),
        refresh=None if job.ended_at else REFRESH_SECONDS,
    )
