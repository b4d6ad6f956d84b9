from typing import Any

import orjson
from django.db import models
from django.db.models import Q

from judges.models.imports import origin_field


class Purpose(models.TextChoices):
    LIVE = "live"
    BATCH = "batch"
    IMPORT = "import"
    SWAP = "swap"
    REPLAY = "replay"
    ANCHOR = "anchor"


class Item(models.Model):
    """Judged content. Labels belong to it, so they outlive a change of model."""

    req_id = models.CharField(max_length=200, unique=True, help_text="The item's name in the API and in files.")
    segment = models.CharField(max_length=200, help_text="The slice of traffic that it belongs to.")
    is_pair = models.BooleanField(help_text="Two answers rather than one.")
    created_at = models.DateTimeField()
    digest = models.CharField(max_length=32, help_text="Of the content, so that an id cannot change its text.")
    case = models.CharField(max_length=200, db_default="", help_text="That of its first call.")
    content = models.TextField(null=True, help_text="JSON. Absent if content capture was off.")  # noqa: DJ001
    origin = origin_field()

    class Meta:
        indexes = [
            models.Index(fields=["segment", "id"], name="item_by_segment"),
            models.Index(fields=["digest"], name="item_by_digest"),
        ]

    def __str__(self) -> str:
        return self.req_id

    @property
    def fields(self) -> dict[str, Any]:
        return orjson.loads(self.content) if self.content else {}


class Call(models.Model):
    """One time that a system gave an item's answer. Rates count these. Replays, swaps and anchors make none."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="calls")
    at = models.DateTimeField()
    purpose = models.CharField(max_length=8, choices=Purpose, help_text="How it came: live, batch or import.")
    candidate = models.CharField(max_length=200, blank=True, help_text="The system that wrote the answer.")
    case = models.CharField(max_length=200, help_text="The test case, user or document that it comes from.")
    metadata = models.TextField(blank=True, help_text="JSON: the caller's own, and never judged.")
    origin = origin_field()

    def __str__(self) -> str:
        return f"Call {self.pk}"


class Subject(models.Model):
    """One version of a judge, on one metric, in one segment."""

    id = models.CharField(primary_key=True, max_length=12)
    judge_id = models.CharField(max_length=200)
    model = models.TextField()
    prompt_sha = models.CharField(max_length=200)
    eval_ver = models.CharField(max_length=200)
    metric = models.CharField(max_length=200)
    segment = models.CharField(max_length=200)
    first_seen = models.DateTimeField()
    # Only the registry writes these two.
    assurance = models.CharField(max_length=12, db_default="", help_text="Empty unless it is promoted.")
    accept_threshold = models.FloatField(null=True, help_text="The least confidence that is accepted.")

    def __str__(self) -> str:
        return f"{self.judge_id} ({self.model}) on {self.metric} in {self.segment}"


class Rewrites(models.Model):
    """One row. It tells a reader who has cached the ledger that something other than an append has happened."""

    count = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.count} rewrites"


# True of each item's latest evidence, for each subject and order.
IS_LATEST = """judges_verdict.is_evidence AND NOT EXISTS (
    SELECT 1 FROM judges_verdict later
    WHERE later.item_id = judges_verdict.item_id AND later.subject_id = judges_verdict.subject_id
    AND later.swapped = judges_verdict.swapped AND later.is_evidence
    AND (later.at, later.id) > (judges_verdict.at, judges_verdict.id) LIMIT 1 OFFSET 0)"""


class Verdict(models.Model):
    """What a judge said, or why it said nothing. Append-only."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="verdicts", db_index=False)
    subject = models.ForeignKey(Subject, models.PROTECT, related_name="verdicts", db_index=False)
    call = models.ForeignKey(
        Call,
        models.DO_NOTHING,
        null=True,
        related_name="verdicts",
        db_index=False,
        db_constraint=False,
        help_text="Without one, a verdict on traffic covers each call of its item that has none of its own.",
    )
    at = models.DateTimeField()
    purpose = models.CharField(max_length=8, choices=Purpose, help_text="Why the judge was asked.")
    swapped = models.BooleanField(help_text="The judge saw B first. The label is in the original order's terms.")
    label = models.CharField(max_length=200, blank=True, help_text="Empty if the judge gave none.")
    failure = models.CharField(max_length=20, blank=True, help_text="Why there is no label.")
    is_evidence = models.BooleanField(help_text="False for outages and anchor re-judgings.")
    is_split = models.BooleanField(db_default=False, help_text="Its panel was split, or its swap flipped.")
    is_reused = models.BooleanField(db_default=False, help_text="It repeats a stored verdict, at no cost.")
    decided_by = models.TextField(db_default="", help_text="In a cascade, the model that settled it.")
    score = models.FloatField(null=True)
    confidence = models.FloatField(null=True)
    calls = models.IntegerField(help_text="Provider calls behind it, paid retries included.")
    prompt_tokens = models.BigIntegerField()
    completion_tokens = models.BigIntegerField()
    cost_usd = models.FloatField(null=True, help_text="Its share of the calls' cost. Absent if unknown.")
    latency_ms = models.IntegerField(null=True)
    votes = models.TextField(blank=True, help_text="JSON: a panel's votes.")
    detail = models.TextField(blank=True, help_text="JSON: the guidance, rationale or reason.")
    raw_reply = models.TextField(blank=True)
    origin = origin_field()

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(label="") | Q(failure=""), name="a_failure_is_no_verdict"),
            models.CheckConstraint(condition=Q(confidence__range=(0, 1)), name="confidence_is_a_share"),
        ]
        indexes = [
            models.Index(fields=["item", "subject"], name="verdict_by_item"),
            models.Index(fields=["subject", "id"], name="verdict_by_subject"),
            models.Index(fields=["subject", "id"], condition=Q(swapped=True), name="verdict_swapped"),
            models.Index(fields=["subject", "item"], condition=Q(is_evidence=True, label=""), name="verdict_abstained"),
            models.Index(fields=["subject", "item"], condition=Q(is_split=True), name="verdict_split"),
            models.Index(
                fields=["subject", "confidence"],
                condition=Q(confidence__isnull=False),
                name="verdict_by_confidence",
            ),
        ]

    def __str__(self) -> str:
        return self.label or f"no verdict ({self.failure or 'abstained'})"
