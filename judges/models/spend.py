"""Running totals, written with each verdict, so that no reader has to add up the ledger."""

from django.db import models

from judges.models.ledger import Purpose, Subject


class Spend(models.Model):
    purpose = models.CharField(max_length=8, choices=Purpose)
    usd = models.FloatField()
    calls = models.BigIntegerField()
    unpriced_calls = models.BigIntegerField()
    verdicts = models.BigIntegerField()
    abstentions = models.BigIntegerField()
    outages = models.BigIntegerField(help_text="Calls that ended in a provider error.")

    class Meta:
        abstract = True


class SubjectSpend(Spend):
    subject = models.ForeignKey(Subject, models.PROTECT, related_name="spend", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "purpose"], name="one_total_for_a_subject")]

    def __str__(self) -> str:
        return f"{self.purpose} calls of {self.subject_id}"


class DailySpend(Spend):
    day = models.DateField(help_text="In UTC.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "purpose"], name="one_total_for_a_day")]

    def __str__(self) -> str:
        return f"{self.purpose} calls on {self.day}"
