from django.conf import settings
from django.db import models
from django.db.models import Q

from annotation.floors import Floors
from judges.models import Item, Subject
from judges.models.imports import origin_field


class Source(models.TextChoices):
    """How an item came to be labelled."""

    RANDOM = "starved_segments"
    HARD = "hard_cases"
    IMPORT = "import"
    # An admin's label on an item that the queue had not offered.
    UNPROMPTED = "unprompted"
    # An annotator's. Like a hard case, it is admitted only once the random pick reaches its item.
    VOLUNTEERED = "volunteered"
    # 0.1.0 shuffled a pair without mapping its label back, so the label may speak of either answer.
    ORDER_UNKNOWN = "order_unknown"


class Pool(models.Model):
    """A metric in a segment: what one gold set, and one label target, is about."""

    id = models.BigIntegerField(primary_key=True)
    metric = models.CharField(max_length=200)
    segment = models.CharField(max_length=200)
    label_revision = models.BigIntegerField(db_default=0, help_text="Rises with each change of a label.")
    verdict_revision = models.BigIntegerField(db_default=0, help_text="Rises when a labelled item is judged.")
    traffic_revision = models.BigIntegerField(db_default=0, help_text="Rises with each new item or call.")
    given_revision = models.BigIntegerField(db_default=0, help_text="Rises when the given items change.")
    labelled = models.IntegerField(db_default=0, help_text="Sampled items that have a label.")
    admitted = models.IntegerField(db_default=0, help_text="Admitted items that have a verdict.")
    overlap = models.IntegerField(db_default=0, help_text="Sampled items labelled by two or more people.")
    ties = models.IntegerField(db_default=0, help_text="Sampled items that wait for a tie-break.")

    def __str__(self) -> str:
        return f"{self.metric} in {self.segment}"


class Entry(models.Model):
    """An item that was judged on a metric, and so may be offered for labelling."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="entries", db_index=False)
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="entries", db_index=False)
    has_verdict = models.BooleanField(help_text="False while every judge has abstained.")
    draw = models.IntegerField(null=True, help_text="The least of its calls' random keys. Absent without content.")
    calls = models.IntegerField(db_default=1)
    first_at = models.BigIntegerField(db_default=0, help_text="Its first call, in microseconds since 1970.")
    candidate = models.CharField(max_length=200, db_default="", help_text="That of one of its first calls.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "pool"], name="one_entry_for_item_and_pool")]
        indexes = [
            models.Index(fields=["pool", "draw", "item", "first_at"], name="entry_by_draw"),
            models.Index(fields=["pool", "first_at"], name="entry_by_time"),
        ]

    def __str__(self) -> str:
        return f"Entry {self.pk}"


class Membership(models.Model):
    """Ties a subject to the pool whose labels measure it."""

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True, related_name="membership")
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
    shown_first = models.CharField(max_length=1, db_default="", help_text="For a pair: A or B, if it is known.")
    last_item = models.BigIntegerField(
        null=True, help_text="If the label is given, and so taken as a random sample: the newest item at that time."
    )
    origin = origin_field()

    class Meta:
        constraints = [models.CheckConstraint(condition=~Q(label="") & ~Q(annotator=""), name="a_label_is_not_empty")]
        indexes = [
            models.Index(fields=["item", "annotator"], name="label_by_item"),
            models.Index(fields=["annotator", "id"], name="label_by_annotator"),
            models.Index(fields=["metric"], condition=Q(source="order_unknown"), name="label_of_unknown_order"),
        ]

    def __str__(self) -> str:
        return f"{self.label} by {self.annotator}"


class Skip(models.Model):
    """A person passed over an item. It is not offered to them again until they ask."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="skips")
    annotator = models.CharField(max_length=200)
    at = models.DateTimeField()
    note = models.TextField(blank=True)
    stands = models.BooleanField(default=True, help_text="False once that person has asked for the item again.")
    origin = origin_field()

    def __str__(self) -> str:
        return f"Skip by {self.annotator}"


class Gold(models.Model):
    """Where the current labels on an item and metric stand. Derived, in the transaction of each label."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="gold", db_index=False)
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="gold", db_index=False)
    majority = models.CharField(max_length=200, blank=True, help_text="The gold class or mean. Empty in a tie.")
    voters = models.IntegerField()
    is_sampled = models.BooleanField(help_text="It is given, or the random pick has reached it.")
    draw = models.IntegerField(help_text="A random key to pick by.")
    votes = models.TextField(help_text="JSON: each annotator's current label.")
    has_verdict = models.BooleanField(db_default=False)
    first_at = models.BigIntegerField(db_default=0, help_text="Its first call, in microseconds since 1970.")
    labelled_at = models.BigIntegerField(db_default=0, help_text="Its first label, in microseconds since 1970.")
    last_item = models.BigIntegerField(null=True, help_text="That of its first given label, if it has one.")
    given_by = models.BigIntegerField(db_default=0, help_text="The import that brought that label, or 0.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "pool"], name="one_gold_for_item_and_pool")]
        indexes = [
            models.Index(fields=["pool", "voters", "draw"], name="gold_by_voters"),
            models.Index(fields=["pool", "draw"], condition=Q(majority=""), name="gold_split"),
            models.Index(fields=["pool", "first_at"], name="gold_by_time"),
        ]

    def __str__(self) -> str:
        return self.majority or "no majority"


class Sweep(models.Model):
    """One walk through a part of a pool in the order of random keys. Chances are worked out from these."""

    class Kind(models.TextChoices):
        TARGET = "target", "For the label target"
        CASES = "cases", "One item of each case"
        FRESH = "fresh", "For traffic that the sample lacks"
        HEAVY = "heavy", "Much-called items, for certain"
        ASK = "ask", "By weights"

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="sweeps")
    kind = models.CharField(max_length=8, choices=Kind)
    at = models.DateTimeField()
    last_entry = models.BigIntegerField(help_text="Later entries had no chance in it.")
    last_call = models.BigIntegerField(help_text="Nor had the keys of later calls.")
    scope = models.TextField(help_text="JSON: the part of the pool that it walked.")
    weights = models.BinaryField(null=True, help_text="An ask's contents and their weights, as NumPy arrays.")

    class Meta:
        indexes = [models.Index(fields=["pool", "kind"], name="sweep_by_kind")]

    def __str__(self) -> str:
        return f"Sweep {self.pk}"


class Pick(models.Model):
    """An item that a sweep reached. A pool's picks are offered in the order of their ids."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SKIPPED = "skipped"
        ANSWERED = "answered"
        # It has a label from elsewhere. It counts as answered once people have got as far as it.
        FOUND = "found", "Found labelled"

    item = models.ForeignKey(Item, models.CASCADE, related_name="picks", db_index=False)
    pool = models.ForeignKey(Pool, models.CASCADE, related_name="picks", db_index=False)
    sweep = models.ForeignKey(Sweep, models.CASCADE, related_name="picks")
    key = models.FloatField(db_default=0, help_text="Its key in its sweep. Where no other was left, the threshold.")
    threshold = models.FloatField(help_text="The next key in its sweep. All that lie below it have been picked.")
    state = models.CharField(max_length=8, choices=State)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "pool"], name="one_pick_for_item_and_pool")]
        indexes = [models.Index(fields=["pool", "state", "id"], name="pick_by_state")]

    def __str__(self) -> str:
        return f"Pick {self.pk}"


class Lease(models.Model):
    """One row for each item, so the database itself forbids two holders. It outlives its expiry."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="lease")
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="leases")
    expires_at = models.DateTimeField(db_index=True)
    picked_at_random = models.BooleanField(help_text="It has at some time been offered as no hard case.")

    def __str__(self) -> str:
        return f"Lease on item {self.item_id}"


class Progress(models.Model):
    """A pool's label target, and what the queue last worked out about it."""

    pool = models.OneToOneField(Pool, models.PROTECT, primary_key=True, related_name="progress")
    target = models.PositiveIntegerField(
        default=Floors.judge_validation_min_n, help_text="The queue offers items until this many are admitted."
    )
    since = models.BigIntegerField(null=True, help_text="Items from this microsecond on must meet the floors alone.")
    planned_for = models.TextField(db_default="", help_text="How the pool stood when its fresh picks were planned.")
    frame = models.TextField(db_default="", help_text="JSON: the items that its given labels vouch for.")
    frame_revision = models.BigIntegerField(db_default=0)
    salt = models.BigIntegerField(null=True, help_text="Makes each content's permanent key for asks.")

    class Meta:
        verbose_name = "label target"

    def __str__(self) -> str:
        return str(self.pool)
