from django.db import models

from judges.definitions.scales import Scale


class Metric(models.Model):
    """A metric beyond the built-in ones."""

    name = models.CharField(primary_key=True, max_length=200)
    labels = models.JSONField(default=list, help_text="The labels that judges and people may give.")
    for_pairs = models.BooleanField(default=False, help_text="It compares two answers.")
    low = models.FloatField(null=True, blank=True, help_text="The least number of a graded metric.")
    high = models.FloatField(null=True, blank=True, help_text="The greatest. Both are absent if it is nominal.")
    meanings = models.JSONField(default=dict, blank=True, help_text="What each label means.")
    mirrors = models.JSONField(default=dict, blank=True, help_text="For pairs: each label in the other order's terms.")

    def __str__(self) -> str:
        return self.name

    @property
    def scale(self) -> Scale:
        bounds = None if self.low is None or self.high is None else (self.low, self.high)
        return Scale(
            self.name, tuple(self.labels), self.for_pairs, bounds=bounds, meanings=self.meanings, mirrors=self.mirrors
        )
