from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from judges.definitions.scales import BUILT_IN, Scale
from judges.models.metrics import Metric

RESERVED_NAMES = {"eval", "multi", "pairwise", "task"}


class Rubric(models.Model):
    """A judge that an admin has defined. Any edit of its rubric or labels makes a new version."""

    name = models.CharField(
        unique=True,
        max_length=100,
        validators=[RegexValidator(r"\A[a-z0-9][a-z0-9_-]*\Z", "Use small letters, digits, - and _.")],
        help_text="It is served at /v1/judge/rubric/NAME, and its judge id is judge-NAME.",
    )
    metric = models.CharField(
        max_length=100,
        validators=[RegexValidator(r"\A[a-z0-9][a-z0-9_.-]*\Z", "Use small letters, digits, ., - and _.")],
        help_text="What it measures, such as task_completion. Judges of one metric share its labels.",
    )
    labels = models.JSONField(help_text="The labels that it may give, such as pass and fail.")
    rubric = models.TextField(max_length=20_000, help_text="How to choose a label. Annotators read it too.")

    class Meta:
        verbose_name = "rubric judge"

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        bare_name = self.name.removeprefix("judge-")
        twins = Rubric.objects.filter(name__in=[bare_name, f"judge-{bare_name}"]).exclude(name=self.name)
        if bare_name in RESERVED_NAMES or twins.exclude(pk=self.pk).exists():
            raise ValidationError({"name": "Another judge has this name."})
        labels = self.labels if isinstance(self.labels, list) else []
        words = {label.strip().casefold() for label in labels if is_label(label)}
        if not 2 <= len(words) == len(labels) <= 20:
            raise ValidationError({"labels": "Give 2 to 20 different labels of at most 50 characters."})
        declared = Metric.objects.filter(name=self.metric).first()
        scale = BUILT_IN.get(self.metric) or (declared.scale if declared else Scale(self.metric, ()))
        if scale.for_pairs:
            raise ValidationError({"metric": "This metric compares two answers, and a rubric judges one."})
        spelling = {label.casefold(): label for label in scale.labels}
        if self.metric in BUILT_IN and not words <= spelling.keys():
            raise ValidationError({"labels": f"{self.metric} takes only {', '.join(scale.labels)}."})
        self.labels = [spelling.get(label.strip().casefold(), label.strip()) for label in labels]


def is_label(label: object) -> bool:
    # Brackets are kept for the mark of a withdrawn label.
    return isinstance(label, str) and 0 < len(label.strip()) <= 50 and label.isprintable() and "(" not in label
