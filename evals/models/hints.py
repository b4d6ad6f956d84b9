from django.db import models

from judges.models import Item


class Hint(models.Model):
    """What the embedded judge makes of an item. It sharpens corrected scores, and is no subject's verdict."""

    # Removing items need not know of hints: those left behind are cleared when the next ones are taken.
    item = models.OneToOneField(Item, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="+")
    label = models.CharField(max_length=20, blank=True, help_text="Empty if the item has no reference.")
    confidence = models.FloatField(null=True)

    def __str__(self) -> str:
        return self.label or "no hint"
