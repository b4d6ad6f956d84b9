import re
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from eirel.accounts.audit import audit
from eirel.admin.base import ConsoleAdmin
from eirel.admin.cells import badges, code, column, excerpt
from judges.definitions.declarations import MAX_LABELS, declare
from judges.definitions.rubrics import save_rubric
from judges.definitions.scales import BUILT_IN
from judges.models import Metric, Rubric
from judges.models.definitions import is_label

LABELS = column("Labels", lambda row: badges(row.labels))


class LabelsField(forms.CharField):
    """A list, written one entry to a line or with commas."""

    widget = forms.Textarea(attrs={"rows": 4})

    def prepare_value(self, value: Any) -> Any:
        # The closing line break keeps a lone label that holds a comma in one piece.
        return "".join(f"{label}\n" for label in value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        separator = r"[\r\n]" if "\n" in (value or "") else ","
        return [label.strip() for label in re.split(separator, super().clean(value)) if label.strip()]


class RubricForm(forms.ModelForm):
    labels = LabelsField(help_text="One to a line, or with commas: pass, fail.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Callers know it by its name.
        self.fields["name"].disabled = self.instance.pk is not None

    def clean_rubric(self) -> str:
        # A browser sends CRLF, which would make a new version of a rubric that nobody changed.
        text = self.cleaned_data["rubric"].replace("\r\n", "\n")
        return self.instance.rubric if text == self.instance.rubric.replace("\r\n", "\n").strip() else text


@admin.register(Rubric)
class RubricAdmin(ConsoleAdmin):
    title = "Rubric judges"
    about = (
        "Judges of your own. An edit of the rubric or labels makes a new version, which must earn its own promotion."
    )
    when_empty = "No rubric judges yet. Give one a name, a metric, its labels and how to choose among them."
    add_text = "Define a judge"
    search_hint = "Name, metric or words"
    text_fields = ("name", "metric", "rubric")
    ordering = ("name",)
    form = RubricForm
    fields = ("name", "metric", "labels", "rubric")
    list_display = (
        "name",
        "metric",
        LABELS,
        column("Route", lambda rubric: code(f"/v1/judge/rubric/{rubric.name}")),
        column("Rubric", lambda rubric: excerpt(rubric.rubric)),
    )

    def save_model(self, request: HttpRequest, obj: Rubric, form: Any, change: bool) -> None:
        save_rubric(obj, request.user.get_username())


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
