from django.conf import settings
from django.db import models
from django.db.models import Q

from annotation.floors import Floors
from judges.models import Item, Subject


class Source(models.TextChoices):
    """How an item came to be labelled. All but hard cases count as a sample of the traffic."""

    RANDOM = "starved_segments"
    HARD = "hard_cases"
    IMPORT = "import"
    UNPROMPTED = "unprompted"


class Pool(models.Model):
    """A metric in a segment: what one gold set, and one label target, is about."""

    id = models.BigIntegerField(primary_key=True)
    metric = models.CharField(max_length=200)
    segment = models.CharField(max_length=200)
    label_revision = models.BigIntegerField(db_default=0, help_text="Rises with each change of a label.")
    verdict_revision = models.BigIntegerField(db_default=0, help_text="Rises when a labelled item is judged.")

    def __str__(self) -> str:
        return f"{self.metric} in {self.segment}"


class Entry(models.Model):
    """An item that was judged on a metric, and so may be offered for labelling."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="entries", db_index=False)
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="entries", db_index=False)
    has_verdict = models.BooleanField(help_text="False while every judge has abstained.")
    draw = models.IntegerField(null=True, help_text="A random key to pick by. Absent without content to show.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "pool"], name="one_entry_for_item_and_pool")]
        indexes = [models.Index(fields=["pool", "draw", "item"], name="entry_by_draw")]

    def __str__(self) -> str:
        return f"Entry {self.pk}"


class Membership(models.Model):
    """Ties a subject to the pool whose labels measure it."""

    subject = models.OneToOneField(Subject, models.PROTECT, primary_key=True, related_name="membership")
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="memberships")
    revision = models.BigIntegerField(db_default=0, help_text="Rises when its evidence for the gate grows.")

    def __str__(self) -> str:
        return f"{self.subject_id} in {self.pool_id}"


class Label(models.Model):
    """What a person said. Append-only: their latest label on an item and metric is their current one."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="labels", db_index=False)
    metric = models.CharField(max_length=200)
    annotator = models.CharField(max_length=200, help_text="A user's name, or one given by an admin or a file.")
    label = models.CharField(max_length=200)
    source = models.CharField(max_length=16, choices=Source, help_text="How the item was picked.")
    at = models.DateTimeField()
    note = models.TextField(blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=~Q(label="") & ~Q(annotator=""), name="a_label_is_not_empty")]
        indexes = [
            models.Index(fields=["item", "annotator"], name="label_by_item"),
            models.Index(fields=["annotator", "id"], name="label_by_annotator"),
        ]

    def __str__(self) -> str:
        return f"{self.label} by {self.annotator}"


class Gold(models.Model):
    """Where the current labels on an item and metric stand. Derived, in the transaction of each label."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="gold", db_index=False)
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="gold", db_index=False)
    majority = models.CharField(max_length=200, blank=True, help_text="The gold class. Empty without a majority.")
    voters = models.IntegerField()
    is_sampled = models.BooleanField(help_text="False while only hard_cases has picked the item.")
    draw = models.IntegerField(help_text="A random key to pick by.")
    votes = models.TextField(help_text="JSON: each annotator's current label.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "pool"], name="one_gold_for_item_and_pool")]
        indexes = [
            models.Index(fields=["pool", "voters", "draw"], name="gold_by_voters"),
            models.Index(fields=["pool", "draw"], condition=Q(majority=""), name="gold_split"),
        ]

    def __str__(self) -> str:
        return self.majority or "no majority"


class Lease(models.Model):
    """One row for each item, so the database itself forbids two holders. It outlives its expiry."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="lease")
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="leases")
    expires_at = models.DateTimeField(db_index=True)
    picked_at_random = models.BooleanField(help_text="The random pick has reached it at some time.")

    def __str__(self) -> str:
        return f"Lease on item {self.item_id}"


class Progress(models.Model):
    """A pool's label target, and its counts as of one revision."""

    pool = models.OneToOneField(Pool, models.PROTECT, primary_key=True, related_name="progress")
    target = models.PositiveIntegerField(
        default=Floors.judge_validation_min_n, help_text="The queue offers items until this many are admitted."
    )
    admitted = models.IntegerField(default=0, help_text="Admitted items that have a verdict.")
    overlap = models.IntegerField(default=0, help_text="Items labelled by two or more people.")
    ties = models.IntegerField(default=0, help_text="Items that wait for a tie-break.")
    counted_revision = models.BigIntegerField(default=0)

    class Meta:
        verbose_name = "label target"

    def __str__(self) -> str:
        return str(self.pool)
