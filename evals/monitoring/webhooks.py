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
            failure = _post(webhook.body.encode())
            webhook.last_error = failure or webhook.last_error
            if not failure:
                webhook.delivered_at = timezone.now()
            elif webhook.attempts < MAX_ATTEMPTS:
                logger.warning("Webhook %s was not delivered. %s", webhook.pk, failure)
                webhook.due_at = timezone.now() + _pause(webhook)
            else:
                logger.error("Gave up on webhook %s after %d attempts. %s", webhook.pk, webhook.attempts, failure)
            webhook.save()


def _next_due() -> Webhook | None:
    """Only the oldest may go: a demotion that overtook its promotion would leave the receiver trusting."""
    oldest = Webhook.objects.filter(due_at__isnull=False).order_by("id").first()
    if oldest is None or oldest.due_at is None:
        return None
    # A wait longer than its pause means that the clock has been set back.
    return None if timedelta() < oldest.due_at - timezone.now() <= _pause(oldest) else oldest


def _pause(webhook: Webhook) -> timedelta:
    return timedelta(seconds=min(MAX_PAUSE_SECONDS, 2**webhook.attempts // 2))


def _post(body: bytes) -> str:
    """Why it failed, or nothing. Never the error's own text: that holds the URL, which is often a secret."""
    headers = {"Content-Type": "application/json"}
    if settings.WEBHOOK_SECRET:
        digest = hmac.new(settings.WEBHOOK_SECRET.encode(), body, hashlib.sha256).hexdigest()
        headers["X-Eirel-Signature"] = f"sha256={digest}"
    try:
        # Streamed, as only the status matters.
        with httpx2.stream(
            "POST", settings.WEBHOOK_URL, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as reply:
            status = reply.status_code
    except httpx2.TimeoutException:
        return f"The receiver did not answer within {TIMEOUT_SECONDS} s."
    except httpx2.ConnectError:
        return "Could not connect: check the receiver's name, port and certificate."
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"The request failed ({type(error).__name__})."
    return "" if 200 <= status < 300 else f"The receiver answered {status}."
