"""Upload, export, and the list of imports."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from annotation.files.exporting import KINDS, export
from eirel.files.uploads import keep_upload
from eirel.files.writing import FORMATS
from eirel.values.problems import Invalid, Problem
from evals.console.pages import page_of, show
from evals.console.upload import OptionsForm, upload_page
from judges.files.arguments import FORMATS as FORMATS_READ
from judges.ledger.imports import take_back
from judges.models import Import

IMPORTS_PER_PAGE = 10


def menu_of(values: tuple[str, ...], label: str) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[(value, value) for value in values])


class UploadForm(OptionsForm):
    file = forms.FileField(help_text=f"{FORMATS_READ}.")
    field_order = ["file"]
    # These matter only once the file has been seen.
    scale = dates = sheet = maps = None  # type: ignore[assignment]


class ExportForm(forms.Form):
    kind = menu_of(KINDS, "What")
    format = menu_of(FORMATS, "Format")


def files_page(request: HttpRequest) -> HttpResponse:
    if "upload" in request.GET:
        return upload_page(request)
    chosen = request.GET.get("take_back", "")
    leaving = Import.objects.filter(pk=chosen).first() if chosen.isdecimal() and len(chosen) < 19 else None
    if leaving and request.method == "POST":
        return _take_back(request, leaving)
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        file = form.cleaned_data.pop("file")
        query = {"upload": keep_upload(file.name, file.chunks()), **form.cleaned_data}
        return redirect(reverse("admin:files", query={name: value for name, value in query.items() if value}))
    return show(
        request,
        "files",
        400 if form.is_bound else 200,
        title="Import and export",
        form=form,
        export_form=ExportForm(auto_id="export_%s"),
        page=page_of(request, Import.objects.order_by("-id"), IMPORTS_PER_PAGE),
        leaving=leaving,
    )


def _take_back(request: HttpRequest, record: Import) -> HttpResponse:
    try:
        messages.success(request, take_back(record.pk, request.user.get_username()))
    except Problem as problem:
        messages.error(request, problem.detail)
    return redirect("admin:files")


def download(request: HttpRequest) -> Any:
    form = ExportForm(request.GET)
    if not form.is_valid():
        raise Invalid(f"Export one of {', '.join(KINDS)}, as one of {', '.join(FORMATS)}.")
    kind, file_format = form.cleaned_data["kind"], form.cleaned_data["format"]
    return StreamingHttpResponse(
        export(kind, file_format, request.user.get_username()),
        content_type="application/octet-stream",
        headers={"Content-Disposition": f'attachment; filename="{kind}.{file_format}"'},
    )
