"""Shows how an uploaded file is read, and lets its sender change that before anything is stored."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from annotation.files.importing import EVERYTHING, ONLY_ITEMS, ONLY_LABELS
from eirel.files.dates import ORDERS
from eirel.files.lots import ABSENT, Lot, split_path
from eirel.files.uploads import find_upload, forget_upload
from eirel.values.inputs import MAX_NAME_LENGTH, storable, tidy_name
from eirel.values.problems import Invalid
from evals.console.pages import show
from judges.files.mapping import IGNORE, Takes
from judges.files.metrics import bounds_in
from judges.files.sources import ImportOptions, Source
from judges.files.storing import import_source
from judges.files.verdicts import VERDICTS

TAKES = {
    "": EVERYTHING,
    "items": ONLY_ITEMS,
    "labels": ONLY_LABELS,
    "verdicts": Takes(kinds=(VERDICTS,)),
}
OWN_COLUMN = {"label": "One person's labels", "verdict": "One judge's verdicts"}
ROWS_SHOWN = 3
COLUMNS_SHOWN = 200


def optional_name(help_text: str) -> forms.CharField:
    return forms.CharField(required=False, max_length=MAX_NAME_LENGTH, help_text=help_text)


class OptionsForm(forms.Form):
    kind = forms.ChoiceField(
        label="It holds",
        required=False,
        choices=[(kind, f"Only {kind}" if kind else "Find out from the file") for kind in TAKES],
    )
    segment = optional_name("Optional. It overrides the file's.")
    metric = optional_name("Optional, for labels and verdicts that name none.")
    id_prefix = optional_name("Optional. It is put before each item_id.")
    scale = optional_name("Optional, for a new metric: nominal, or a range such as 0 to 100.")
    dates = forms.ChoiceField(required=False, choices=[("", "As the file shows"), *((each, each) for each in ORDERS)])
    sheet = optional_name("Optional, for a workbook.")
    maps = forms.CharField(
        label="Paths in nested JSON",
        required=False,
        widget=forms.Textarea(attrs={"rows": 2}),
        help_text="Optional. One to a line, such as answer=trace.reply.text",
    )

    def clean_scale(self) -> str:
        try:
            if scale := self.cleaned_data["scale"]:
                bounds_in(scale)
        except ValueError as error:
            raise forms.ValidationError(f"It {error}.") from None
        return str(scale)

    def source(self, path: Path, maps: list[str]) -> Source:
        given = self.cleaned_data
        named = {
            name: tidy_name(given.get(name, "")) or None for name in ("segment", "metric", "scale", "dates", "sheet")
        }
        typed = filter(str.strip, given.get("maps", "").splitlines())
        options = ImportOptions((*maps, *typed), prefix=tidy_name(given.get("id_prefix", "")), **named)
        return Source(path, options, TAKES[given.get("kind", "")])


class ShownColumn(NamedTuple):
    heading: str
    values: list[str]
    read_as: str
    chosen: str
    name: str


def upload_page(request: HttpRequest) -> HttpResponse:
    if (path := find_upload(request.GET["upload"])) is None:
        messages.error(request, "That upload is gone: it was imported or cancelled, or is over an hour old.")
        return redirect("admin:files")
    if "cancel" in request.POST:
        forget_upload(path)
        return redirect("admin:files")
    sent = request.POST or request.GET
    form, imported, faults = OptionsForm(sent), None, []
    is_valid = form.is_valid()
    source = form.source(path, _chosen_maps(sent))
    try:
        if is_valid:
            imported = import_source(source, request.user.get_username(), dry_run="store" not in request.POST)
    except Invalid as fault:
        faults = storable(fault.detail).split("\n")[1:]
    if imported and imported.is_stored:
        forget_upload(path)
        messages.success(request, imported.describe())
        for remark in imported.remarks:
            messages.warning(request, remark)
        return redirect("admin:files")
    wide = [(f"{kind.noun}:", OWN_COLUMN[kind.noun]) for kind in source.takes.kinds]
    return show(
        request,
        "upload",
        400 if "store" in request.POST else 200,
        title=f"Import {path.name}",
        form=form,
        imported=imported,
        faults=faults,
        columns=_shown_columns(source, sent),
        choices=[(IGNORE, "Ignore it"), *wide, *((name, name) for name in source.takes.fields)],
    )


def _chosen_maps(sent: QueryDict) -> list[str]:
    chosen = zip(sent.getlist("column"), sent.getlist("use"), sent.getlist("name"), strict=False)
    return [
        f"{use}{(name.strip() or column).replace('=', ' ') if use.endswith(':') else ''}={column}"
        for column, use, name in chosen
        if use
    ]


def _shown_columns(source: Source, sent: QueryDict) -> list[ShownColumn]:
    """As far as the file can be read, since a refusal is when its columns most need to be seen."""
    lot, uses = Lot((), {}, {}), dict[str, list[str]]()
    with suppress(Invalid):
        lot = next(source.lots(), lot)
        for path, use in source.plan(lot, lot.headings).sources:
            uses.setdefault(split_path(path, lot.headings)[0], []).append(use)
    chosen = dict(
        zip(sent.getlist("column"), zip(sent.getlist("use"), sent.getlist("name"), strict=False), strict=False)
    )
    return [
        ShownColumn(
            storable(heading),
            list(map(_excerpt, lot.columns[name][:ROWS_SHOWN])),
            ", ".join(uses.get(name, ["ignored"] if uses else [])),
            *chosen.get(heading, ("", "")),
        )
        for name, heading in list(lot.headings.items())[:COLUMNS_SHOWN]
    ]


def _excerpt(value: Any) -> str:
    return "" if value is None or value is ABSENT else storable(str(value)[:200])
