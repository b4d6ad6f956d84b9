"""The labelling page, and the routes that it needs beyond the public API."""

from typing import Annotated, Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from pydantic import Field
from rest_framework.request import Request

from annotation.api.views import ClaimRequest, ClaimView
from annotation.labels.skips import unskip
from annotation.models import Pool, Source
from annotation.pages.cards import cards_of
from annotation.pages.standstill import Standstill, explain, leases_of
from annotation.queue import leases
from annotation.queue.progress import PoolProgress, progress_of
from eirel.models import ROLE_SCOPES
from eirel.values.inputs import MAX_NAME_LENGTH, Input, Name, tidy_name
from eirel.values.problems import Problem
from eirel.web.access import caller
from eirel.web.operations import Json
from eirel.web.views import ApiView, json_body
from judges.definitions.scales import WITHDRAWN

MAX_LISTED = 10_000
# The page shows text that strangers wrote. Should any ever become markup, it still could not run or call out.
CONTENT_SECURITY_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'"


@never_cache
@login_required
def label_page(request: HttpRequest) -> HttpResponse:
    if not ROLE_SCOPES[caller(request).role].issuperset(ClaimView.scopes):
        return render(request, "annotation/viewer.html", status=403)
    try:
        leases.require_queue()
    except Problem as problem:
        return render(request, "annotation/queue_off.html", {"problem": problem.document()})
    segments = sorted(Pool.objects.values_list("segment", flat=True).distinct())
    segment = tidy_name(request.GET.get("segment", "")[:MAX_NAME_LENGTH])
    if segment and segment not in segments:
        return render(request, "annotation/unknown_segment.html", {"segment": segment}, status=404)
    context = {
        "segments": segments,
        "segment": segment,
        "wants_hard_cases": request.GET.get("strategy") == Source.HARD,
        "withdrawn": WITHDRAWN,
    }
    response = render(request, "annotation/label.html", context)
    response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    return response


class NextRequest(ClaimRequest):
    k: Annotated[int, Field(ge=0, strict=True, description="With 0, only the progress is read.")]
    skip: Annotated[list[Name], Field(max_length=MAX_LISTED, fail_fast=True)] = []
    explain: Annotated[bool, Field(description="The page has run out, and wants to know why if none come.")] = False


class NextView(ApiView):
    """A claim that leaves out what the page has yet to save, laid out for reading, with the progress so far."""

    scopes = ClaimView.scopes
    schema = None

    def post(self, request: Request) -> HttpResponse:
        asked, user = NextRequest.read(json_body(request)), caller(request)
        segment = asked.segment
        items = leases.claim(user, asked.k, asked.strategy, segment, asked.skip, trim=True).items if asked.k else []
        pools = progress_of(segment=segment or None)
        standstill = explain(user, asked.strategy, segment, asked.skip, pools) if asked.explain and not items else None
        progress = [_progress(pool) for pool in sorted(pools, key=lambda pool: (pool.segment, pool.metric))]
        own_leases = leases_of(user).values_list("item__req_id", flat=True)[:MAX_LISTED]
        held = list(own_leases) if standstill is Standstill.HELD_BY_YOU else []
        return Json({"cards": cards_of(items), "progress": progress, "standstill": standstill, "held": held})


def _progress(pool: PoolProgress) -> dict[str, Any]:
    """Nothing here may move with a verdict or a disagreement, or it would tell a person of one."""
    names = ("segment", "metric", "target", "labelled", "overlap", "overlap_target")
    return {name: getattr(pool, name) for name in names} | {"further": pool.fresh_short + pool.asked}


class UnskipRequest(Input):
    req_ids: Annotated[list[Name], Field(max_length=MAX_LISTED, fail_fast=True)] | None = None


class UnskipView(ApiView):
    scopes = ClaimView.scopes
    schema = None

    def post(self, request: Request) -> HttpResponse:
        return Json({"unskipped": unskip(caller(request), UnskipRequest.read(json_body(request)).req_ids)})
