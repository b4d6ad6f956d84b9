from django.db import models

from judges.definitions.scales import Scale, in_order
from judges.definitions.sides import mirrors_among


class Metric(models.Model):
    """A metric beyond the built-in ones."""

    name = models.CharField(primary_key=True, max_length=200)
    labels = models.JSONField(default=list, help_text="The labels that judges and people may give.")
    for_pairs = models.BooleanField(default=False, help_text="It compares two answers.")
    low = models.FloatField(null=True, blank=True, help_text="The least number of a graded metric.")
    high = models.FloatField(null=True, blank=True, help_text="The greatest. Both are absent if it is nominal.")
    meanings = models.JSONField(default=dict, blank=True, help_text="What each label means.")
    mirrors = models.JSONField(default=dict, blank=True, help_text="For pairs: each label in the other order's terms.")
    is_inferred = models.BooleanField(db_default=False, help_text="Its range is only what files have used so far.")

    def __str__(self) -> str:
        return self.name

    @property
    def scale(self) -> Scale:
        bounds = None if self.low is None or self.high is None else (self.low, self.high)
        labels = tuple(in_order(self.labels))
        mirrors = self.mirrors or (mirrors_among(labels) if self.for_pairs else {})
        return Scale(self.name, labels, self.for_pairs, bounds=bounds, meanings=self.meanings, mirrors=mirrors)
