from django.db import models
from django.utils import timezone

from evals.validation.promotion import Kind, State
from judges.models import Subject


class Run(models.Model):
    """One validation, passed or refused. Append-only."""

    subject = models.ForeignKey(Subject, models.PROTECT, related_name="runs")
    at = models.DateTimeField()
    record = models.TextField(help_text="JSON: the record that the history route serves.")

    def __str__(self) -> str:
        return f"Run {self.pk} of {self.subject_id}"


class Event(models.Model):
    """An entry of a subject's timeline. Append-only."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="events")
    run = models.OneToOneField(Run, models.PROTECT, null=True, related_name="event")
    at = models.DateTimeField()
    kind = models.CharField(max_length=24, choices=[(kind.value, kind.value) for kind in Kind])
    cause = models.CharField(
        max_length=16, blank=True, help_text="Of a demotion: refused, judge_drift or fresh_labels."
    )
    detail = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.subject_id} {self.kind}"


class Standing(models.Model):
    """Where a subject stands now, and what the loop has already looked at."""

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True, related_name="standing")
    state = models.CharField(max_length=16, choices=[(state.value, state.value) for state in State])
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+", help_text="The latest.")
    label_revision = models.BigIntegerField(default=0, help_text="The pool's, when the latest run began.")
    subject_revision = models.BigIntegerField(default=0, help_text="The subject's, when the latest run began.")
    rules = models.CharField(max_length=200, blank=True, help_text="The settings that the latest run applied.")
    voided_through = models.BigIntegerField(default=0, help_text="Judge drift has voided the verdicts up to this id.")
    labels_since = models.DateTimeField(null=True, help_text="Fresh labels showed a fall on the items from this time.")
    gathered_revision = models.BigIntegerField(default=0, help_text="When no replay or swap was left to run.")
    waits_on_budget = models.BooleanField(default=False)
    anchored_at = models.DateTimeField(null=True, help_text="The promotion or the latest look, while promoted.")
    anchor = models.TextField(blank=True, help_text="JSON: the latest drift diagnosis.")

    def __str__(self) -> str:
        return f"{self.subject_id} is {self.state}"


class AnchorSet(models.Model):
    """What a subject looked like when it was promoted, to tell later who has drifted."""

    subject = models.ForeignKey(Subject, models.PROTECT, related_name="anchor_sets")
    at = models.DateTimeField()
    classes = models.JSONField()
    items = models.JSONField(help_text="The anchors' primary keys.")
    gold = models.JSONField(help_text="Each anchor's class or number, by people.")
    baseline = models.JSONField(help_text="The same by the judge, at promotion.")
    low = models.FloatField(null=True, help_text="Of a graded scale. The numbers here and in looks count from it.")
    weights = models.JSONField(default=list, help_text="How many gold items each stands for. Empty if equal.")
    traffic = models.JSONField(help_text="The class counts of the verdicts just before promotion.")

    def __str__(self) -> str:
        return f"Anchors of {self.subject_id}"


class Look(models.Model):
    """One re-judging of an anchor set. Append-only."""

    anchor_set = models.ForeignKey(AnchorSet, models.PROTECT, related_name="looks")
    at = models.DateTimeField()
    answers = models.JSONField(help_text="Each anchor's value; -1 for an abstention, -2 if it was not judged.")
    diagnosis = models.CharField(max_length=8)
    kappa = models.FloatField(null=True, help_text="Against people, on the anchors.")

    def __str__(self) -> str:
        return f"{self.diagnosis} at {self.at:%Y-%m-%d}"


class Webhook(models.Model):
    """Written with its transition, so that no crash can lose it."""

    body = models.TextField()
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True, help_text="Empty once it has ended.")
    delivered_at = models.DateTimeField(null=True)
    last_error = models.CharField(max_length=200, blank=True, help_text="Why the latest failed attempt failed.")

    def __str__(self) -> str:
        return f"Webhook {self.pk}"
