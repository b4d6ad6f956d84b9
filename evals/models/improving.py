from django.db import models
from django.utils import timezone

from judges.models import Subject


class Trial(models.Model):
    """What a paid call of `tune` returned, so that a second run need not pay for it."""

    key = models.CharField(primary_key=True, max_length=64, help_text="A digest of all that was asked.")
    answer = models.TextField(help_text="JSON: a label and a score, or a drafted rubric.")
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Trial {self.key[:12]}"


class Improvement(models.Model):
    """A run of `tune` or `cascade` that the console has asked a worker for."""

    class Kind(models.TextChoices):
        TUNE = "tune"
        CASCADE = "cascade"

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="improvements")
    kind = models.CharField(max_length=8, choices=Kind)
    options = models.JSONField()
    actor = models.CharField(max_length=200)
    asked_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    stage = models.CharField(max_length=100, blank=True, help_text="Empty until a worker begins.")
    done = models.IntegerField(default=0)
    total = models.IntegerField(null=True)
    cost_usd = models.FloatField(null=True, help_text="So far. A run that is taken up again has only the rest.")
    result = models.TextField(blank=True, help_text="JSON: what the command prints.")
    error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "kind"], condition=models.Q(ended_at=None), name="one_improvement_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} of {self.subject_id}"


class CascadeAudit(models.Model):
    """The sequential test of a cascade's subject, on all its traffic or on one candidate's."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="audits", db_index=False)
    candidate = models.CharField(max_length=200, blank=True, help_text="Empty for all the traffic.")
    read_through = models.BigIntegerField(default=0, help_text="For all the traffic: the last verdict that was read.")
    place = models.IntegerField(default=0, help_text="Among the candidates, in order of arrival.")
    items = models.BigIntegerField(default=0, help_text="Distinct ones.")
    audited = models.BigIntegerField(default=0)
    differing = models.BigIntegerField(default=0)
    wealth = models.JSONField(default=list, help_text="The test's evidence, for each rate that it looks for.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "candidate"], name="one_audit_for_a_candidate")]

    def __str__(self) -> str:
        return f"Audit of {self.subject_id} on {self.candidate or 'all traffic'}"


class Saving(models.Model):
    """A running count of the calls that a subject's own model was spared."""

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True, related_name="saving")
    settled = models.BigIntegerField(help_text="By a cascade's first judge.")
    reused = models.BigIntegerField()
    settled_usd = models.FloatField(help_text="What the first judge cost on those that it settled.")

    def __str__(self) -> str:
        return f"Savings of {self.subject_id}"
