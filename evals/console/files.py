"""Import from an upload, and export."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect

from annotation.files.labels import KINDS, export, import_labels
from eirel.accounts.audit import audit
from eirel.files.staging import Imported
from eirel.files.writing import FORMATS
from eirel.values.inputs import MAX_NAME_LENGTH, tidy_name
from eirel.values.problems import Invalid
from evals.console.pages import show
from judges.files.items import ItemOptions, import_items
from judges.files.verdicts import import_verdicts


def menu_of(values: tuple[str, ...], label: str) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[(value, value) for value in values])


def optional_name(help_text: str) -> forms.CharField:
    return forms.CharField(required=False, max_length=MAX_NAME_LENGTH, help_text=help_text)


class ImportForm(forms.Form):
    kind = menu_of(KINDS, "It holds")
    file = forms.FileField(help_text="CSV, TSV, JSON Lines or a JSON array, in UTF-8.")
    segment = optional_name("Optional, for items. It overrides the file's.")
    metric = optional_name("Optional, for labels and verdicts that name none.")
    id_prefix = optional_name("Optional. It is put before each item_id.")

    def store(self) -> Imported:
        given = self.cleaned_data
        segment, metric, prefix = (tidy_name(given[name]) for name in ("segment", "metric", "id_prefix"))
        with TemporaryDirectory() as folder:
            # The reader goes by the name's ending, and quotes the name in its errors.
            path = Path(folder) / re.sub(r"[^\w.-]", "_", given["file"].name)[-60:]
            with path.open("wb") as copy:
                copy.writelines(given["file"].chunks())
            if given["kind"] == "items":
                return import_items(path, ItemOptions(segment or None, prefix))
            importer = import_labels if given["kind"] == "labels" else import_verdicts
            return importer(path, metric or None, prefix)


class ExportForm(forms.Form):
    kind = menu_of(KINDS, "What")
    format = menu_of(FORMATS, "Format")


def files_page(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    faults: list[str] = []
    if form.is_valid():
        kind = form.cleaned_data["kind"]
        try:
            imported = form.store()
        except Invalid as fault:
            faults = fault.detail.split("\n")
        else:
            audit(request.user.get_username(), f"{kind}_imported", added=imported.added)
            messages.success(request, imported.describe(kind.removesuffix("s")))
            for remark in imported.remarks:
                messages.warning(request, remark)
            return redirect("admin:files")
    context = {"form": form, "faults": faults, "export_form": ExportForm(auto_id="export_%s")}
    return show(request, "files", 400 if form.is_bound else 200, title="Import and export", **context)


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
