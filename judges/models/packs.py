from django.db import models


class Pack(models.Model):
    """A stretch of a mirror's rows as arrays, which load many times faster. Derived, and safe to delete."""

    mirror = models.CharField(max_length=250)
    rewrites = models.BigIntegerField(help_text="The ledger's count of them when it was made.")
    number = models.IntegerField(help_text="Which stretch of ids it covers, from 0.")
    names = models.JSONField(help_text="The texts that its `name` column numbers.")
    columns = models.BinaryField(help_text="In NumPy's npz format.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mirror", "rewrites", "number"], name="one_pack_for_a_stretch")]

    def __str__(self) -> str:
        return f"Pack {self.number} of {self.mirror}"
