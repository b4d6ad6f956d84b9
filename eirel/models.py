from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models, transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac


class Role(models.TextChoices):
    VIEWER = "viewer"
    ANNOTATOR = "annotator"
    ADMIN = "admin"


SCOPES = ["evals:read", "quality:write", "content:read", "judge:call", "evals:write"]
ROLE_SCOPES: dict[str, frozenset[str]] = {
    Role.VIEWER: frozenset({"evals:read"}),
    Role.ANNOTATOR: frozenset({"evals:read", "quality:write", "content:read"}),
    Role.ADMIN: frozenset(SCOPES),
}


class User(AbstractUser):
    role = models.CharField(
        max_length=16,
        choices=Role,
        default=Role.VIEWER,
        help_text="Viewers read figures, annotators also label, and admins do everything.",
    )
    link_serial = models.PositiveIntegerField(default=0, editable=False, help_text="Raising it ends invitation links.")
    session_serial = models.PositiveIntegerField(default=0, editable=False, help_text="Raising it ends sessions.")

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding and self.is_superuser:
            self.role = Role.ADMIN
        # The role is the one source of rights.
        self.is_staff = self.is_superuser = self.role == Role.ADMIN
        before = User.objects.filter(pk=self.pk).values_list("role", "is_active").first()
        super().save(*args, **kwargs)
        if before and not {"role", "is_active"}.isdisjoint(kwargs.get("update_fields") or ["role"]):
            self._end_old_credentials(*before)

    def get_session_auth_hash(self) -> str:
        stock = super().get_session_auth_hash()
        return (
            salted_hmac(stock, str(self.session_serial), algorithm="sha256").hexdigest()
            if self.session_serial
            else stock
        )

    def _end_old_credentials(self, old_role: str, was_active: bool) -> None:
        """A link must not grant more than it was made for, and nothing from before a deactivation may come back."""
        ended = ["link_serial"] if (self.role, self.is_active) != (old_role, was_active) else []
        if self.is_active != was_active:
            ended.append("session_serial")
            self.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
        if ended:
            User.objects.filter(pk=self.pk).update(**{name: models.F(name) + 1 for name in ended})
            self.refresh_from_db(fields=ended)


class Token(models.Model):
    key = models.CharField(max_length=16, unique=True, help_text="The token's public part.")
    name = models.CharField(max_length=200, blank=True, default="", help_text="What it is for.")
    digest = models.CharField(max_length=64, help_text="SHA-256 of the whole token, which is never stored.")
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens", help_text="Who the bearer acts as.")
    role = models.CharField(max_length=16, choices=Role, help_text="The most that this token may do.")
    scopes = models.JSONField(default=list, blank=True, help_text="Narrows the role. Empty means all of it.")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True, help_text="Empty means never.")
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.key

    @property
    def is_live(self) -> bool:
        return not self.revoked_at and (not self.expires_at or self.expires_at > timezone.now())


class AuditEvent(models.Model):
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=200, help_text="A user's name, or the command line.")
    action = models.CharField(max_length=40)
    detail = models.JSONField(default=dict, help_text="Ids and counts, never judged text.")

    class Meta:
        indexes = [models.Index(fields=["action", "at"], name="audit_by_action")]

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"


class Submission(models.Model):
    """A form of the console that has been sent, so that sending it again does nothing."""

    digest = models.CharField(primary_key=True, max_length=64, help_text="Of its sender, address and values.")
    at = models.DateTimeField(default=timezone.now, db_index=True)
    outcome = models.JSONField(default=dict, help_text="Where it led and what it said. Empty while it runs.")

    def __str__(self) -> str:
        return self.digest


class Heartbeat(models.Model):
    """A claim that something is alive until a given time: a heartbeat, or a lock."""

    name = models.CharField(primary_key=True, max_length=40)
    at = models.DateTimeField(help_text="The latest sign of life.")
    until = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class WriterProgress(models.Model):
    """How far a group writer's numbered rows are stored, so that none is stored twice."""

    name = models.CharField(primary_key=True, max_length=40)
    stored = models.BigIntegerField(help_text="The number of its last stored row.")
    stored_before = models.BigIntegerField(help_text="The same, before its latest transaction.")
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
