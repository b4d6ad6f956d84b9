from django.db import models

from annotation.models import Pool
from evals.models.standing import Run
from judges.models import Subject


class Viewing(models.Model):
    """Labels were seen beside verdicts, or quoted. That spends them for every prompt that is first seen later."""

    # Named rather than referred to, so that taking labels back and importing them again unspends nothing.
    metric = models.CharField(max_length=200)
    segment = models.CharField(max_length=200)
    part = models.CharField(max_length=6, help_text="open or sealed.")
    cases = models.TextField(help_text="JSON: the cases that it spent, beyond those of the looks before it.")
    last_label = models.BigIntegerField(null=True, help_text="The newest label at the time. Absent for a quote.")
    at = models.DateTimeField()
    actor = models.CharField(max_length=200, help_text="Who looked, or the judge that quoted.")

    class Meta:
        indexes = [models.Index(fields=["metric", "segment", "part"], name="viewing_by_pool")]

    def __str__(self) -> str:
        return f"{self.actor} saw the {self.part} part of {self.metric} in {self.segment}"


class Attempt(models.Model):
    """A version that has been measured on a pool's labels. Each makes certification stricter for the next."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="attempts", db_index=False)
    name = models.CharField(max_length=200, help_text="Its subject's id, though it may never become one.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pool", "name"], name="one_attempt_for_a_version")]

    def __str__(self) -> str:
        return f"{self.name} on {self.pool_id}"


class RunFindings(models.Model):
    """What a subject's latest run saw beyond its record, so that no page has to read the gold set."""

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True, related_name="findings")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    summary = models.TextField(help_text="JSON.")
    disagreements = models.BinaryField(help_text="Packed rows, in the order in which they are listed.")

    def __str__(self) -> str:
        return f"Findings on {self.subject_id}"
