"""Tells EIREL_WEBHOOK_URL of each promotion and demotion, at least once and in order."""

import hashlib
import hmac
import logging
from datetime import timedelta

import httpx2
from django.conf import settings
from django.utils import timezone

from eirel.db.heartbeats import exclusively
from evals.models import Webhook

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 35
MAX_PAUSE_SECONDS = 3600
TIMEOUT_SECONDS = 10


def deliver_due() -> None:
    if not settings.WEBHOOK_URL or not _next_due():
        return
    with exclusively("webhooks") as is_ours:
        while is_ours and (webhook := _next_due()):
            webhook.attempts += 1
            webhook.due_at = None
            if _post(webhook.body.encode()):
                webhook.delivered_at = timezone.now()
            elif webhook.attempts < MAX_ATTEMPTS:
                pause = min(MAX_PAUSE_SECONDS, 2 ** (webhook.attempts - 1))
                webhook.due_at = timezone.now() + timedelta(seconds=pause)
            else:
                logger.error("Gave up on webhook %s after %d attempts", webhook.pk, webhook.attempts)
            webhook.save()


def _next_due() -> Webhook | None:
    """Only the oldest may go: a demotion that overtook its promotion would leave the receiver trusting."""
    oldest = Webhook.objects.filter(due_at__isnull=False).order_by("id").first()
    return oldest if oldest and oldest.due_at and oldest.due_at <= timezone.now() else None


def _post(body: bytes) -> bool:
    headers = {"Content-Type": "application/json"}
    if settings.WEBHOOK_SECRET:
        digest = hmac.new(settings.WEBHOOK_SECRET.encode(), body, hashlib.sha256).hexdigest()
        headers["X-Eirel-Signature"] = f"sha256={digest}"
    try:
        # Streamed, as only the status matters.
        with httpx2.stream(
            "POST", settings.WEBHOOK_URL, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as reply:
            reply.raise_for_status()
    except httpx2.HTTPError as error:
        # The error's text holds the URL, which is often a secret.
        logger.warning("A webhook was not delivered: %s", type(error).__name__)
        return False
    return True
