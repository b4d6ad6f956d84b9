"""Declares a metric, or changes one, so that all that is stored on it keeps its meaning."""

from dataclasses import replace
from typing import Any

from django.db import transaction

from eirel.accounts.audit import audit
from eirel.db.sql import take_turns
from eirel.values.problems import Invalid
from judges.definitions.choices import settle
from judges.definitions.declarations import Statement, stated_metric
from judges.definitions.inference import MAX_LABELS, range_of
from judges.definitions.scales import BUILT_IN, WITHDRAWN, Scale, number_in, plain_label
from judges.ledger.rewriting import note_rewrite
from judges.ledger.storage import Written, tell_followers
from judges.models import Item, Metric, Rubric, Verdict


def proposed(name: str, said: Statement) -> Metric:
    """What `redeclare` would save. For a known metric, `said` adds to what is declared. Writes nothing."""
    if name in BUILT_IN:
        raise Invalid(f"{name} is built in, and cannot be changed.")
    if (known := Metric.objects.filter(name=name).first()) is None:
        if not (said.labels or said.bounds):
            raise Invalid(f"There is no metric {name!r}. To declare it, give its labels or its range.")
        return stated_metric(name, said)
    if said.for_pairs and not known.for_pairs:
        raise Invalid(f"{name} is for one answer. Pairs need a metric of their own.")
    before = known.scale
    bounds = said.bounds or (None if said.nominal else before.bounds)
    labels = list(before.labels)
    if bounds:
        # A new range has points of its own, but the old ones stay if they still span it.
        labels = labels if range_of(labels, False) == bounds or bounds == before.bounds else []
    elif before.bounds:
        if any(rubric.bounds or not rubric.labels for rubric in Rubric.objects.filter(metric=name)):
            raise Invalid(f"A rubric judge may give any number on {name}. Give that judge labels first.")
        labels = sorted({*(said.labels or labels), *_used(name, MAX_LABELS + 1)})
    covers = set(map(plain_label, labels)) <= set(map(plain_label, said.labels))
    spelt = {plain_label(label): label for label in reversed([*labels, *said.labels])}
    given = [spelt[plain_label(label)] for label in said.labels]
    meanings = {label: text for label, text in before.meanings.items() if not bounds or _is_within(label, bounds)}
    whole = Statement(
        list(dict.fromkeys([*given, *labels] if covers else [*labels, *given])),
        known.for_pairs,
        bounds,
        not bounds,
        {**meanings, **said.meanings},
        said.mirrors or known.mirrors,
    )
    metric = stated_metric(name, whole)
    metric.is_inferred = known.is_inferred and bounds == before.bounds and not said.bounds
    if bounds and bounds != before.bounds:
        _check_range(metric.scale)
    return metric


@transaction.atomic
def redeclare(name: str, said: Statement, actor: str) -> Scale:
    take_turns("rubrics")
    before, metric = Metric.objects.filter(name=name).first(), proposed(name, said)
    metric.save()
    scale = metric.scale
    if before and replace(before.scale, meanings={}) != replace(scale, meanings={}):
        if scale.is_graded and not before.scale.is_graded:
            _respell(scale, before.labels)
        note_rewrite()
        tell_followers(Written(redeclared=[name]))
    # A rubric judge's prompt holds its metric's meanings and range.
    settle()
    audit(actor, "metric_declared", name=name, labels=metric.labels, range=scale.bounds)
    return scale


def _is_within(label: str, bounds: tuple[float, float]) -> bool:
    return (number := number_in(label)) is not None and bounds[0] <= number <= bounds[1]


def _rows_on(metric: str) -> list[Any]:
    labels = Item.labels.field.model._default_manager.filter(metric=metric)
    return [
        rows.exclude(label__in=["", WITHDRAWN]) for rows in (Verdict.objects.filter(subject__metric=metric), labels)
    ]


def _used(metric: str, most: int | None = None) -> set[str]:
    return {label for rows in _rows_on(metric) for label in rows.values_list("label", flat=True).distinct()[:most]}


def _check_range(scale: Scale) -> None:
    rubrics = Rubric.objects.filter(metric=scale.metric)
    offered = {str(label) for rubric in rubrics for label in (*rubric.labels, *(rubric.bounds or ()))}
    if outside := sorted(label for label in _used(scale.metric) | offered if not scale.takes(label)):
        raise Invalid(f"range: {scale.metric} has the label {outside[0]!r} in use, which is no number within it")


def _respell(scale: Scale, labels: list[str]) -> None:
    """0.1.0 kept 4 and 4.0 apart."""
    for label in labels:
        if scale.takes(label) and scale.read(label) != label:
            for rows in _rows_on(scale.metric):
                rows.filter(label=label).update(label=scale.read(label))
