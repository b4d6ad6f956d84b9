"""The leaderboard, the comparison of two candidates, and the trend."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from eirel.values.formats import counted
from eirel.values.inputs import storable
from evals.console import score_plots
from evals.console.pages import page_of, show
from evals.decisions import asking, composites
from evals.decisions.choosing import first_with_candidates, subjects_with_traffic
from evals.decisions.estimates import TrendQuery, trend
from evals.decisions.measures import measure_on, score_on
from evals.decisions.ranking import ranking
from evals.decisions.regressions import Listing, Regressions
from evals.decisions.study import Scope, Study, study_of
from evals.decisions.versus import Duel, VersusQuery, next_step
from evals.validation.readings import find_subject
from judges.models import Batch

CASES_PER_PAGE = 20
BATCHES_LISTED = 10
TONES = {"pass": "good", "fail": "bad", "undecided": "warn"}
# What the three pages hand on to each other.
SCOPE = ("subject", "since", "until", "label")


def leaderboard_page(request: HttpRequest) -> HttpResponse:
    batches = Batch.objects.filter(role="task").order_by("-created_at")[:BATCHES_LISTED]
    if batch_id := request.GET.get("batch"):
        batch = composites.task_batch(batch_id)
        board = score_plots.leaderboard(composites.composite_ranking(batch))
        return show(request, "leaderboard", title="Leaderboard", board=board, batch=batch, batches=batches)
    study, given, context = _opened(request)
    if study:
        context["board"] = score_plots.leaderboard(ranking(study, Scope.read(given)))
    return show(request, "leaderboard", title="Leaderboard", batches=batches, **context)


def comparison_page(request: HttpRequest) -> HttpResponse:
    study, given, context = _opened(request)
    names = context.get("candidates", [])
    if study and len(names) > 1:
        for side, other in (("baseline", "candidate"), ("candidate", "baseline")):
            if given.get(side) not in names or given[side] == given.get(other):
                given[side] = next(name for name in names if name != given.get(other))
        duel = Duel(study, VersusQuery.read(given))
        versus, found = duel.document(), Regressions(duel, Listing.read(given).part)
        page = page_of(request, found.worse, CASES_PER_PAGE)
        context |= {
            "versus": versus,
            "tone": TONES[versus["decision"]],
            "next_step": next_step(versus),
            "differences": score_plots.differences(versus, duel.measure.span),
            "page": page,
            "worse": found.describe(list(page), request.user.get_username()),
        }
    return show(request, "comparison", title="Comparison", **context)


def trend_page(request: HttpRequest) -> HttpResponse:
    study, given, context = _opened(request)
    if study:
        if given.get("candidate") not in context["candidates"]:
            given.pop("candidate", None)
        asked = TrendQuery.read(given)
        periods, measure = trend(study, asked)["periods"], measure_on(study.scale, asked.label)
        context |= {"plot": score_plots.trend(periods, measure), "page": page_of(request, periods[::-1])}
    return show(request, "trend", title="Trend", **context)


@require_POST
def ask_for_labels(request: HttpRequest) -> HttpResponse:
    """The address says what was on the page."""
    given, actor = _given(request), request.user.get_username()
    subject = find_subject(given.get("subject", ""))
    if is_comparison := "baseline" in given:
        count = asking.ask_for_versus(subject, VersusQuery.read(given), actor)
    else:
        count = asking.ask_for_ranking(subject, Scope.read(given), actor)
    if count:
        messages.success(request, f"The queue now asks for {counted(count, 'label')}, those that matter most first.")
    else:
        messages.warning(request, "No label was asked for: none would help, or the label target is 0.")
    return redirect(f"{reverse('admin:comparison' if is_comparison else 'admin:leaderboard')}?{urlencode(given)}")


def _given(request: HttpRequest) -> dict[str, str]:
    return {name: storable(value) for name, value in request.GET.dict().items() if value}


def _opened(request: HttpRequest) -> tuple[Study | None, dict[str, str], dict[str, Any]]:
    """The page's subject, what was asked of it, and what its form needs."""
    given, subjects = _given(request), list(subjects_with_traffic())
    if "subject" not in given and not subjects:
        return None, given, {}
    study = study_of(find_subject(given["subject"]) if "subject" in given else first_with_candidates(subjects))
    given["subject"], has_score = study.subject.id, score_on(study.scale) is not None
    # A label may be left over from another subject's page.
    if given.get("label") not in study.scale.labels:
        given["label"] = "" if has_score else study.scale.labels[0]
    context = {
        "subject": study.subject,
        "subjects": subjects,
        "candidates": study.candidates,
        "labels": study.scale.labels,
        "has_score": has_score,
        "given": given,
        "scope": urlencode({name: given[name] for name in SCOPE if given.get(name)}),
    }
    return study, given, context
