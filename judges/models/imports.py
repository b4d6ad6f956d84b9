from django.db import models

from eirel.values.formats import counted


class Import(models.Model):
    """One file's arrival. Its calls, verdicts and labels name it as their `origin`, so it can be taken back whole."""

    class State(models.TextChoices):
        STORING = "storing"
        STORED = "stored"
        REMOVING = "removing", "Being taken back"
        TAKEN_BACK = "taken_back", "Taken back"

    actor = models.CharField("by", max_length=200)
    at = models.DateTimeField()
    file_name = models.CharField("file", max_length=255)
    state = models.CharField(max_length=12, choices=State, default=State.STORING)
    worked_at = models.DateTimeField(help_text="When a process last stored or removed a part of it.")
    items = models.BigIntegerField(default=0)
    calls = models.BigIntegerField(default=0)
    labels = models.BigIntegerField(default=0)
    verdicts = models.BigIntegerField(default=0)
    skips = models.BigIntegerField(default=0)
    declared = models.JSONField(default=list, help_text="The metrics that it brought.")
    taken_back_by = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return f"Import {self.pk} ({self.file_name})"

    @property
    def counts(self) -> str:
        added = {"item": self.items, "call": self.calls, "label": self.labels, "verdict": self.verdicts}
        added["skip"] = self.skips
        return ", ".join(counted(count, noun) for noun, count in added.items() if count)


def origin_field() -> "models.ForeignKey[Import | None, Import | None]":
    """An index would slow every import, to speed up the rare one that is taken back."""
    return models.ForeignKey(
        Import,
        models.DO_NOTHING,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        db_constraint=False,
        help_text="The import that brought it, if one did.",
    )
