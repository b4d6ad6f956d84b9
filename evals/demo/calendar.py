"""Lets a day pass, by making everything stored a day older. Leases then expire and anchors fall due as usual."""

from datetime import datetime, timedelta

import orjson
from django.apps import apps
from django.db import transaction
from django.db.models import DateTimeField, F

from eirel.values.formats import json_text, rfc3339
from evals.models import Run, Standing
from judges import ledger
from judges.models import DailySpend

DAY = timedelta(days=1)


@transaction.atomic
def let_a_day_pass() -> None:
    ledger.note_rewrite()
    for model in apps.get_models():
        if times := [field.name for field in model._meta.fields if isinstance(field, DateTimeField)]:
            model._default_manager.update(**{name: F(name) - DAY for name in times})
    # Oldest first, so that each row moves to a day that is free.
    for spend in DailySpend.objects.order_by("day"):
        DailySpend.objects.filter(pk=spend.pk).update(day=spend.day - DAY)
    for pk, record in Run.objects.values_list("pk", "record"):
        Run.objects.filter(pk=pk).update(record=_a_day_older(record))
    for subject, anchor in Standing.objects.exclude(anchor="").values_list("pk", "anchor"):
        Standing.objects.filter(pk=subject).update(anchor=_a_day_older(anchor))


def _a_day_older(text: str) -> str:
    document = orjson.loads(text)
    return json_text(document | {"at": rfc3339(datetime.fromisoformat(document["at"]) - DAY)})
