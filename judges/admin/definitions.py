from collections.abc import Collection
from typing import Any, cast

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from eirel.admin.base import ConsoleAdmin
from eirel.admin.cells import badges, code, column, excerpt, link
from judges.definitions.ready import READY_RUBRICS
from judges.definitions.rubrics import save_rubric
from judges.definitions.scales import number_in, plain_label
from judges.models import Rubric


class LabelsField(forms.CharField):
    """A list, written one entry to a line or with commas."""

    widget = forms.Textarea(attrs={"rows": 4})
    # Labels that already hold a comma.
    kept: Collection[str] = ()

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = [line.strip() for line in super().clean(value).splitlines()]
        labels = (label.strip() for line in lines for label in ([line] if line in self.kept else line.split(",")))
        return [label for label in labels if label]


def _meanings(rubric: Rubric) -> dict[str, str]:
    return rubric.terms(rubric.known_scale()).meanings


class RubricForm(forms.ModelForm):
    labels = LabelsField(required=False, help_text="One to a line, or with commas: pass, fail. Numbers make it graded.")
    meanings = forms.CharField(
        required=False,
        max_length=20_000,
        widget=forms.Textarea(attrs={"rows": 4}),
        help_text="Optional. One to a line, such as pass: It does all that was asked. Annotators read them too.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Callers know it by its name.
        self.fields["name"].disabled = self.instance.pk is not None
        if self.instance.pk:
            cast(LabelsField, self.fields["labels"]).kept = self.instance.labels
            self.initial["meanings"] = "\n".join(f"{k}: {v}" for k, v in _meanings(self.instance).items())

    def clean_meanings(self) -> dict[str, str]:
        lines = [line.partition(":") for line in self.cleaned_data["meanings"].splitlines() if line.strip()]
        meanings = {label.strip(): meaning.strip() for label, _, meaning in lines}
        labels = set(map(plain_label, self.cleaned_data.get("labels", ())))
        if not all(plain_label(label) in labels if labels else number_in(label) is not None for label in meanings):
            raise forms.ValidationError("Begin each line with one of the labels and a colon.")
        return meanings

    def clean_rubric(self) -> str:
        # A browser sends CRLF, which would make a new version of a rubric that nobody changed.
        text = self.cleaned_data["rubric"].replace("\r\n", "\n")
        return self.instance.rubric if text == self.instance.rubric.replace("\r\n", "\n").strip() else text


@admin.register(Rubric)
class RubricAdmin(ConsoleAdmin):
    title = "Rubric judges"
    about = (
        "Judges of your own. An edit makes a new version, which must earn its own promotion. "
        f"These are ready to call, and appear here once they have been: {', '.join(READY_RUBRICS)}."
    )
    when_empty = "No rubric judges yet. Give one a name, a metric, its labels and how to choose among them."
    add_text = "Define a judge"
    search_hint = "Name, metric or words"
    text_fields = ("name", "metric", "rubric")
    ordering = ("name",)
    form = RubricForm
    fields = ("name", "metric", "labels", "low", "high", "meanings", "rubric", "model", "for_pairs", "needs_contexts")
    list_display = (
        "name",
        "metric",
        column("Labels", lambda row: "{:g} to {:g}".format(*row.bounds) if row.bounds else badges(row.labels)),
        column("Route", lambda rubric: code(f"/v1/judge/rubric/{rubric.name}")),
        column("Rubric", lambda rubric: excerpt(rubric.rubric)),
        column(
            "Versions", lambda rubric: link("Versions", "versions", judge=f"judge-{rubric.name.removeprefix('judge-')}")
        ),
    )

    def save_model(self, request: HttpRequest, obj: Rubric, form: Any, change: bool) -> None:
        meanings = dict.fromkeys(_meanings(obj) if "meanings" in form.changed_data else (), "")
        save_rubric(obj, request.user.get_username(), meanings=meanings | form.cleaned_data["meanings"])
