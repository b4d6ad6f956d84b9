from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

from judges.definitions.kinds import RubricTerms
from judges.definitions.scales import BUILT_IN, Scale, number_in, plain_label
from judges.definitions.sides import mirrors_among
from judges.models.metrics import Metric

RESERVED_NAMES = {"eval", "multi", "pairwise", "task"}


class Version(models.Model):
    """All that decides a judge's verdicts. It is never changed."""

    id = models.CharField(primary_key=True, max_length=16, help_text="A digest of its definition.")
    # These four are those of its subjects.
    judge_id = models.CharField(max_length=200, db_index=True)
    model = models.TextField()
    prompt_sha = models.CharField(max_length=200)
    eval_ver = models.CharField(max_length=200)
    endpoint = models.TextField(blank=True, help_text="The provider's host, if it has one.")
    definition = models.TextField(help_text="JSON: a JudgeVersion.")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    author = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.id


class Choice(models.Model):
    """An admin's pick of a judge's version, in place of the environment's."""

    judge_id = models.CharField(max_length=200)
    environment = models.CharField(max_length=16, blank=True, help_text="A digest of the settings that it holds for.")
    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    author = models.CharField(max_length=200)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge_id", "environment"], name="one_version_in_use")]

    def __str__(self) -> str:
        return f"{self.version_id} for {self.judge_id}"


class Environment(models.Model):
    """The judge settings that the service was last started with."""

    digest = models.CharField(primary_key=True, max_length=16)
    endpoint = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.digest


class Rubric(models.Model):
    """A judge that an admin has defined, as it was last edited. Each edit makes a new version."""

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
    labels = models.JSONField(blank=True, help_text="The labels that it may give, such as pass and fail.")
    rubric = models.TextField(max_length=20_000, help_text="How to choose a label. Annotators read it too.")
    model = models.CharField(max_length=200, blank=True, default="", help_text="Empty means the environment's.")
    low = models.FloatField(null=True, blank=True, help_text="In place of labels: the least number that it may give.")
    high = models.FloatField(null=True, blank=True, help_text="The greatest.")
    for_pairs = models.BooleanField("Judges pairs", default=False, help_text="It compares two answers.")
    needs_contexts = models.BooleanField(default=False, help_text="It refuses an item with no retrieved passages.")

    class Meta:
        verbose_name = "rubric judge"

    def __str__(self) -> str:
        return self.name

    @property
    def bounds(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    def known_scale(self) -> Scale | None:
        declared = Metric.objects.filter(name=self.metric).first()
        return BUILT_IN.get(self.metric) or (declared.scale if declared else None)

    def terms(self, known: Scale | None) -> RubricTerms:
        scale = known or Scale(self.metric, ())
        # On a built-in metric, the rubric is there to say what the labels mean to it.
        meant = {} if self.metric in BUILT_IN else scale.meanings
        order = self.labels or sorted(meant, key=lambda label: number_in(label) or 0)
        meanings = {label: meant[label] for label in order if meant.get(label)}
        bounds = self.bounds or scale.bounds
        terms = (self.name, self.metric, tuple(self.labels), self.rubric)
        return RubricTerms(*terms, meanings, bounds, self.for_pairs, self.needs_contexts)

    def clean(self) -> None:
        bare_name = self.name.removeprefix("judge-")
        twins = Rubric.objects.filter(name__in=[bare_name, f"judge-{bare_name}"]).exclude(name=self.name)
        if bare_name in RESERVED_NAMES or twins.exclude(pk=self.pk).exists():
            raise ValidationError({"name": "Another judge has this name."})
        scale = self.known_scale()
        self.labels = self.labels if isinstance(self.labels, list) else []
        if self.low is not None or self.high is not None:
            self._clean_range(scale)
        elif self.labels or not (scale and scale.is_graded):
            self._clean_labels(scale or Scale(self.metric, ()))
        self._clean_pairs(scale)

    def _clean_range(self, scale: Scale | None) -> None:
        if not self.bounds or self.bounds[0] >= self.bounds[1] or self.labels or self.for_pairs:
            raise ValidationError({"low": "A range is for one answer, and needs a low, a greater high and no labels."})
        if scale and scale.bounds != self.bounds:
            has = "runs from {:g} to {:g}".format(*scale.bounds) if scale.bounds else "is not graded"
            raise ValidationError({"metric": f"{self.metric} {has}. Redeclare it, or name another metric."})

    def _clean_labels(self, scale: Scale) -> None:
        words = {plain_label(label) for label in self.labels if is_label(label)}
        if not 2 <= len(words) == len(self.labels) <= 20:
            raise ValidationError({"labels": "Give 2 to 20 different labels of at most 50 characters."})
        spelling = {plain_label(label): label for label in scale.labels}
        if any("," in word for word in words - spelling.keys()):
            raise ValidationError({"labels": "A label cannot hold a comma. Give each one by itself."})
        if scale.for_pairs and not words <= spelling.keys():
            raise ValidationError({"metric": f"{self.metric} compares two answers, with {', '.join(scale.labels)}."})
        if self.metric in BUILT_IN and not words <= spelling.keys():
            raise ValidationError({"labels": f"{self.metric} takes only {', '.join(scale.labels)}."})
        if scale.is_graded and None in map(number_in, words):
            raise ValidationError({"labels": f"{self.metric} is graded, so its labels must be numbers."})
        self.labels = [spelling.get(plain_label(label), label.strip()) for label in self.labels]

    def _clean_pairs(self, scale: Scale | None) -> None:
        if scale and self.for_pairs and not scale.for_pairs:
            raise ValidationError({"metric": f"{self.metric} is for items with one answer."})
        # A, B and tie can only speak of two answers, unlike grades from A to D.
        names_sides = "tie" in self.labels and bool(mirrors_among(self.labels))
        self.for_pairs = scale.for_pairs if scale else self.for_pairs or names_sides


def is_label(label: object) -> bool:
    # Brackets are kept for the mark of a withdrawn label.
    return isinstance(label, str) and 0 < len(label.strip()) <= 50 and label.isprintable() and "(" not in label
