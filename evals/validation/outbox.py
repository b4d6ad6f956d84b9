"""Notes each change of standing for the webhook, in the transaction of that change."""

import secrets

from django.conf import settings

from eirel.values.formats import json_text, rfc3339
from evals.models import Event, Webhook
from evals.validation.promotion import Kind
from evals.validation.records import RunRecord, subject_ref


def enqueue(event: Event, record: RunRecord | None) -> None:
    if settings.WEBHOOK_URL:
        body = {
            "id": f"evt_{secrets.token_hex(12)}",
            "event": f"quality.judge.{Kind.PROMOTED if event.kind == Kind.REPROMOTED else event.kind}",
            "at": rfc3339(event.at),
            "subject": subject_ref(event.subject),
            "cause": event.cause or None,
            "detail": event.detail,
            "record": record,
        }
        Webhook.objects.create(body=json_text(body))
