import secrets

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone


def new_batch_id() -> str:
    return f"batch_{secrets.token_hex(10)}"


class Batch(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PAUSED = "paused"
        DONE = "done"
        CANCELLED = "cancelled"

    id = models.CharField(primary_key=True, max_length=26, default=new_batch_id)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    role = models.CharField(max_length=110, help_text="The judge that it runs.")
    versions = models.JSONField(default=list, help_text="The ids of the versions that it started with.")
    names_version = models.BooleanField(default=False, help_text="Its sender asked for one of them.")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    total = models.IntegerField()
    done = models.IntegerField(default=0, help_text="Items with a response.")
    failed = models.IntegerField(default=0, help_text="Items that ended in an error.")
    cost_usd = models.FloatField(null=True, help_text="Absent while no cost is known.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    pause_reason = models.TextField(blank=True)
    probe_at = models.DateTimeField(null=True, help_text="When a paused batch next tries one item.")
    idempotency_key = models.CharField(max_length=200, blank=True)
    body_digest = models.CharField(max_length=64, blank=True, help_text="Tells a repeat from a reused key.")

    class Meta:
        verbose_name_plural = "batches"
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "idempotency_key"], condition=~Q(idempotency_key=""), name="one_batch_for_a_key"
            ),
            models.CheckConstraint(condition=Q(total__gte=F("done") + F("failed")), name="no_item_counts_twice"),
        ]

    def __str__(self) -> str:
        return self.id


class BatchItem(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="items", db_index=False)
    position = models.IntegerField()
    state = models.CharField(max_length=8, choices=State)
    worker = models.CharField(max_length=32, db_default="", help_text="Who holds it, while it is pending.")
    leased_until = models.DateTimeField(null=True)
    item_id = models.CharField(max_length=200, blank=True, help_text="The caller's tag.")
    candidate = models.CharField(max_length=200, blank=True)
    result = models.TextField(db_default="", help_text="JSON: the response or the error.")
    request = models.TextField(help_text="JSON. Cleared once the item is done.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "position"], name="one_item_at_a_position"),
            models.CheckConstraint(
                condition=Q(state="pending", result="") | (~Q(state="pending") & ~Q(result="")),
                name="a_finished_item_has_a_result",
            ),
        ]
        indexes = [models.Index(fields=["batch", "state", "position"], name="batch_item_by_state")]

    def __str__(self) -> str:
        return f"Item {self.position} of {self.batch_id}"
