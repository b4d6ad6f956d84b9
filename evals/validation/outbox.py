"""Notes each change of standing for the webhook, in the transaction of that change."""

import secrets

from django.conf import settings

from eirel.values.formats import json_text, rfc3339
from evals.models import Event, Webhook
from evals.validation.promotion import Kind
from evals.validation.records import Record, subject_ref


def enqueue(event: Event, record: Record) -> None:
    if settings.WEBHOOK_URL:
        body = {
            "id": f"evt_{secrets.token_hex(12)}",
            "event": "quality.judge.demoted" if event.kind == Kind.DEMOTED else "quality.judge.promoted",
            "at": rfc3339(event.at),
            "subject": subject_ref(event.subject),
            "cause": event.cause or None,
            "record": record,
        }
        Webhook.objects.create(body=json_text(body))
