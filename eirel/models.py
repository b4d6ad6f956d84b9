from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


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

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding and self.is_superuser:
            self.role = Role.ADMIN
        # The role is the one source of rights.
        self.is_staff = self.is_superuser = self.role == Role.ADMIN
        super().save(*args, **kwargs)


class Token(models.Model):
    key = models.CharField(max_length=16, unique=True, help_text="The token's public part.")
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


class Heartbeat(models.Model):
    """A claim that something is alive until a given time: a heartbeat, or a lock."""

    name = models.CharField(primary_key=True, max_length=40)
    at = models.DateTimeField(help_text="The latest sign of life.")
    until = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
