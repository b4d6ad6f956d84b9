from typing import Any

from django.db import migrations
from django.db.models import Max


def void_by_id(apps: Any, _: Any) -> None:
    verdicts = apps.get_model("judges", "Verdict").objects
    for standing in apps.get_model("evals", "Standing").objects.exclude(evidence_since=None):
        voided = verdicts.filter(subject=standing.subject_id, at__lt=standing.evidence_since)
        standing.voided_through = voided.aggregate(last=Max("id", default=0))["last"]
        standing.save()


class Migration(migrations.Migration):
    dependencies = [("evals", "0002_spent_labels_and_findings")]

    operations = [migrations.RunPython(void_by_id, migrations.RunPython.noop)]
