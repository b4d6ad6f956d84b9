from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html

from eirel.admin.base import ConsoleAdmin
from eirel.admin.cells import badges, column
from eirel.values.problems import Invalid
from judges.admin.definitions import LabelsField
from judges.definitions.declarations import Statement, described
from judges.definitions.inference import range_of
from judges.definitions.scales import BUILT_IN, plain_label
from judges.files.metrics import metric_name
from judges.ledger.redeclaring import proposed, redeclare
from judges.models import Metric
from judges.models.definitions import is_label

LABELS = column("Labels", lambda metric: badges(metric.scale.labels))


class PairsField(forms.CharField):
    """Written one to a line, as `key: value`."""

    widget = forms.Textarea(attrs={"rows": 5})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(f"{key}: {text}" for key, text in value.items()) if isinstance(value, dict) else value

    def clean(self, value: Any) -> dict[str, str]:
        lines = [line.partition(":") for line in super().clean(value).splitlines() if line.strip()]
        if not all(colon for _, colon, _ in lines):
            raise forms.ValidationError("Begin each line with one of the labels and a colon.")
        return {key.strip(): text.strip() for key, _, text in lines}


class MetricForm(forms.ModelForm):
    new_labels = LabelsField(
        required=False, help_text="One to a line, or with commas. A label cannot be removed or renamed later."
    )
    low = forms.FloatField(
        label="Graded from",
        required=False,
        help_text="In a range, a near miss beats a far one. Without a range, labels are unrelated classes.",
    )
    high = forms.FloatField(label="To", required=False)
    meanings = PairsField(
        required=False,
        max_length=20_000,
        help_text="One to a line, such as 5: Nothing could be better. Judges and annotators both read them.",
    )
    mirrors = PairsField(
        required=False,
        max_length=5000,
        help_text="For pairs: labels that swap when the answers do, such as ours: theirs.",
    )

    def clean_name(self) -> str:
        return metric_name(self.cleaned_data["name"])

    def clean_new_labels(self) -> list[str]:
        added = self.cleaned_data["new_labels"]
        if not all(map(is_label, added)):
            raise forms.ValidationError("A label has at most 50 printable characters, and no brackets.")
        if len(set(map(plain_label, added)) - set(map(plain_label, self.instance.labels))) < len(added):
            raise forms.ValidationError("A metric takes each label once.")
        return added

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        given, known = self.cleaned_data, self.instance
        if (given["low"] is None) != (given["high"] is None):
            raise forms.ValidationError("A range needs both of its ends.")
        bounds = None if given["low"] is None else (given["low"], given["high"])
        self.statement = Statement(
            given["new_labels"],
            given.get("for_pairs", False),
            None if bounds == known.scale.bounds else bounds,
            bool(known.name) and not bounds,
            dict.fromkeys(known.meanings, "") | given["meanings"],
            given.get("mirrors", {}),
        )
        try:
            proposed(known.name or given["name"], self.statement)
        except Invalid as fault:
            raise forms.ValidationError(fault.detail) from None


@admin.register(Metric)
class MetricAdmin(ConsoleAdmin):
    title = "Metrics"
    about = f"What judges and people measure. A change never alters what is stored. Built in: {', '.join(BUILT_IN)}."
    when_empty = "Only the built-in metrics so far. A rubric judge or an import declares a new one."
    add_text = "Declare a metric"
    search_hint = "Name"
    text_fields = ("name",)
    ordering = ("name",)
    form = MetricForm
    verbs = ("grade",)
    list_display = (
        "name",
        LABELS,
        column("Judges", lambda metric: "two answers" if metric.for_pairs else "one answer"),
        "kind_of_scale",
    )

    @admin.display(description="Scale")
    def kind_of_scale(self, metric: Metric) -> str:
        if bounds := metric.scale.bounds:
            return "graded, {:g} to {:g}".format(*bounds)
        if range_of(metric.labels, metric.for_pairs):
            return format_html("nominal, although its labels are numbers {}", self.buttons(metric, grade=True))
        return "nominal"

    def grade(self, request: HttpRequest, metric: Metric) -> str:
        if not (bounds := range_of(metric.labels, metric.for_pairs)):
            raise Invalid(f"The labels of {metric.name} are not all numbers.")
        scale = redeclare(metric.name, Statement(bounds=bounds), request.user.get_username())
        return f"{described(scale)} Its judges will be measured again."

    def get_fields(self, request: HttpRequest, obj: Metric | None = None) -> list[Any]:
        own = ["current_labels"] if obj else ["name", "for_pairs"]
        return [*own, "new_labels", "low", "high", "meanings", *(["mirrors"] if not obj or obj.for_pairs else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Metric | None = None) -> list[str]:
        return ["current_labels"] if obj else []

    def current_labels(self, metric: Metric) -> str:
        return LABELS(metric)

    def save_model(self, request: HttpRequest, obj: Metric, form: Any, change: bool) -> None:
        redeclare(obj.name, form.statement, request.user.get_username())
