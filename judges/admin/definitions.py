from collections.abc import Collection
from typing import Any, cast

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from eirel.accounts.audit import audit
from eirel.admin.base import ConsoleAdmin
from eirel.admin.cells import badges, code, column, excerpt, link
from judges.definitions.declarations import MAX_LABELS, declare
from judges.definitions.ready import READY_RUBRICS
from judges.definitions.rubrics import save_rubric
from judges.definitions.scales import BUILT_IN, number_in, plain_label
from judges.models import Metric, Rubric
from judges.models.definitions import is_label

LABELS = column("Labels", lambda row: badges(row.labels))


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


class MetricForm(forms.ModelForm):
    new_labels = LabelsField(help_text="One to a line, or with commas. A label cannot be removed or renamed later.")

    def clean_new_labels(self) -> list[str]:
        added = self.cleaned_data["new_labels"]
        labels = [*self.instance.labels, *added]
        if not all(map(is_label, added)):
            raise forms.ValidationError("A label has at most 50 printable characters, and no brackets.")
        if not len({label.casefold() for label in labels}) == len(labels) <= MAX_LABELS:
            raise forms.ValidationError(f"A metric takes at most {MAX_LABELS} labels, each of them once.")
        return added


@admin.register(Metric)
class MetricAdmin(ConsoleAdmin):
    title = "Metrics"
    about = f"Labels can only be added, so that all that is stored keeps its meaning. Built in: {', '.join(BUILT_IN)}."
    when_empty = "Only the built-in metrics so far. A rubric judge or an import declares a new one."
    search_hint = "Name"
    text_fields = ("name",)
    ordering = ("name",)
    form = MetricForm
    fields = ("current_labels", "new_labels")
    readonly_fields = ("current_labels",)
    list_display = (
        "name",
        LABELS,
        column("Judges", lambda metric: "two answers" if metric.for_pairs else "one answer"),
    )

    def current_labels(self, metric: Metric) -> str:
        return LABELS(metric)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Metric, form: Any, change: bool) -> None:
        declare(obj.name, form.cleaned_data["new_labels"], obj.for_pairs)
        audit(request.user.get_username(), "metric_extended", name=obj.name, labels=form.cleaned_data["new_labels"])
