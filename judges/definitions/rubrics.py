"""Defining rubric judges."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F

from eirel.accounts.audit import audit
from eirel.db.sql import take_turns
from eirel.values.problems import Invalid
from judges.definitions.catalogue import remember
from judges.definitions.choices import each_in_use, rubric_version, settle
from judges.definitions.declarations import declare
from judges.definitions.ready import READY_RUBRICS
from judges.definitions.versions import JudgeVersion
from judges.models import Batch, Choice, Item, Metric, Rubric, Verdict


def check_rubric(rubric: Rubric) -> None:
    try:
        rubric.full_clean()
    except ValidationError as error:
        raise Invalid("; ".join(f"{name}: {faults[0]}" for name, faults in error.message_dict.items())) from None


@transaction.atomic
def save_rubric(
    rubric: Rubric, actor: str, *, meanings: Mapping[str, str] | None = None, nominal: bool = False
) -> JudgeVersion:
    """Stores a rubric that has passed `full_clean`, and puts it into use. Its earlier versions stay as they were."""
    earlier = Rubric.objects.filter(pk=rubric.pk).first()
    parent = each_in_use([rubric_version(earlier)])[0] if earlier else None
    rubric.save()
    declare(rubric.metric, rubric.labels, rubric.for_pairs, bounds=rubric.bounds, nominal=nominal, meanings=meanings)
    if earlier:
        _take_back_labels(earlier)
    version = remember(rubric_version(rubric), actor, parent)
    Choice.objects.filter(judge_id=version.judge_id).delete()
    audit(actor, "rubric_saved", name=rubric.name, prompt_sha=version.kind.prompt_sha, version=version.id)
    if parent and parent.id != version.id:
        settle()
    return version


def _take_back_labels(earlier: Rubric) -> None:
    """A label that an edit has dropped leaves the metric too, unless something stored or running may hold it."""
    metric = Metric.objects.filter(name=earlier.metric).first()
    running = Batch.objects.filter(role__in=[earlier.name, f"rubric/{earlier.name}"], done__lt=F("total"))
    if not metric or metric.scale.is_graded or running.exclude(status=Batch.Status.DONE).exists():
        return
    offered = {
        label
        for labels in Rubric.objects.filter(metric=metric.name).values_list("labels", flat=True)
        for label in labels
    }
    unused = {
        label
        for label in set(earlier.labels) - offered
        if not Verdict.objects.filter(subject__metric=metric.name, label=label).exists()
        and not Item.objects.filter(labels__metric=metric.name, labels__label=label).exists()
    }
    # A metric that no rubric uses any more is left as it is.
    if unused and offered:
        metric.labels = [label for label in metric.labels if label not in unused]
        metric.meanings = {label: meaning for label, meaning in metric.meanings.items() if label not in unused}
        metric.save()


def find_rubric(name: str) -> Rubric | None:
    """A ready rubric is defined when it is first asked for."""
    if rubric := Rubric.objects.filter(name=name).first():
        return rubric
    if not (ready := READY_RUBRICS.get(name.replace("_", "-"))):
        return None
    with transaction.atomic():
        take_turns("rubrics")
        if rubric := Rubric.objects.filter(name=ready.name).first():
            return rubric
        metric = Metric.objects.filter(name=ready.metric).first()
        if metric and set(metric.labels) != set(ready.labels):
            raise Invalid(f"metric: {ready.metric} already has other labels. Define a rubric judge that gives those")
        rubric = Rubric(name=ready.name, metric=ready.metric, labels=[*ready.labels], rubric=ready.rubric)
        rubric.needs_contexts = ready.needs_contexts
        check_rubric(rubric)
        save_rubric(rubric, "ready rubric", meanings=ready.meanings | (metric.meanings if metric else {}))
    return rubric
