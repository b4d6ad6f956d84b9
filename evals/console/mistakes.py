"""Where a judge and people differ. Looking spends labels, so the sealed part is shown only on a confirmed request."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from evals.console.pages import page_of, show
from evals.monitoring.anchors import failed_anchors
from evals.validation import disagreements, findings, readings
from evals.validation.parts import Part
from judges.models import Subject

ITEMS_PER_PAGE = 20
# In the session: each subject whose sealed part was asked for, with its pool's revision then.
UNSEALED = "unsealed"


def parts_shown(request: HttpRequest, subject: Subject) -> list[Part]:
    """A request covers only the labels that there were, or a reload would spend newer ones unasked."""
    is_unsealed = request.session.get(UNSEALED, {}).get(subject.id) == subject.membership.pool.label_revision
    return list(Part) if is_unsealed else [Part.OPEN]


@require_POST
def unseal(request: HttpRequest, subject_id: str) -> HttpResponse:
    subject = readings.find_subject(subject_id)
    revision = subject.membership.pool.label_revision
    request.session[UNSEALED] = request.session.get(UNSEALED, {}) | {subject.id: revision}
    return redirect("admin:anchors" if "anchors" in request.GET else "admin:disagreements", subject.id)


def disagreements_page(request: HttpRequest, subject_id: str) -> HttpResponse:
    subject = readings.find_subject(subject_id)
    gold, judge, parts = request.GET.get("people", ""), request.GET.get("judge", ""), parts_shown(request, subject)
    listing = disagreements.look_at(subject, parts, request.user.get_username(), gold, judge)
    return show(
        request,
        "disagreements",
        title="Disagreements",
        subject=subject,
        classes=listing.classes,
        gold=gold,
        judge=judge,
        page=page_of(request, listing, ITEMS_PER_PAGE),
        found=findings.of(subject),
        is_sealed=Part.SEALED not in parts,
    )


def anchors_page(request: HttpRequest, subject_id: str) -> HttpResponse:
    subject = readings.find_subject(subject_id)
    parts = parts_shown(request, subject)
    return show(
        request,
        "anchors",
        title="Anchors that failed",
        subject=subject,
        page=page_of(request, failed_anchors(subject, parts, request.user.get_username()), ITEMS_PER_PAGE),
        found=findings.of(subject),
        is_sealed=Part.SEALED not in parts,
    )
