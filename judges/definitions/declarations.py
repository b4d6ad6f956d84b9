"""Finds each metric's scale, and declares new ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from eirel.values.problems import Invalid
from judges.definitions.inference import (
    MAX_LABELS,
    Bounds,
    range_of,
    steps_of,
)
from judges.definitions.scales import BUILT_IN, SKIPPED, WITHDRAWN, Scale, in_order, number_in, plain_label
from judges.models import Metric

__all__ = ["MAX_LABELS", "Statement", "all_scales", "declare", "described", "scale_of", "stated_metric"]


def all_scales() -> dict[str, Scale]:
    return {metric.name: metric.scale for metric in Metric.objects.all()} | BUILT_IN


def scale_of(metric: str) -> Scale:
    return BUILT_IN.get(metric) or Metric.objects.get(name=metric).scale


def declare(
    name: str,
    labels: Iterable[str],
    for_pairs: bool,
    *,
    bounds: Bounds | None = None,
    nominal: bool = False,
    meanings: Mapping[str, str] | None = None,
) -> Scale:
    """A known metric keeps its kind of scale, and only gains labels, so that everything stored keeps its meaning.

    A new one is graded if it has `bounds`, or if its labels are numbers and it is not `nominal`.
    """
    if name in BUILT_IN:
        return BUILT_IN[name]
    metric, _ = Metric.objects.get_or_create(name=name, defaults={"for_pairs": for_pairs})
    given = list(labels) or (steps_of(*bounds) if bounds else [])
    if metric.scale.is_graded or not (metric.labels or nominal or metric.for_pairs):
        _widen(metric, given, bounds)
    if metric.scale.is_graded:
        given = list(map(plain_label, given))
    metric.labels = in_order(dict.fromkeys([*metric.labels, *given]))
    metric.meanings |= {metric.scale.read(label): meaning for label, meaning in (meanings or {}).items()}
    metric.save()
    return metric.scale


def _widen(metric: Metric, labels: list[str], bounds: Bounds | None) -> None:
    if ends := [*(metric.scale.bounds or ()), *(bounds or range_of(labels, False) or ())]:
        numbers = [number for label in labels if (number := number_in(label)) is not None]
        if len(numbers) < len(labels):
            raise Invalid(f"labels: {metric.name} is graded, so its labels must be numbers")
        metric.low, metric.high = min(ends + numbers), max(ends + numbers)


@dataclass(frozen=True)
class Statement:
    """All that somebody says of a metric."""

    labels: Sequence[str] = ()
    for_pairs: bool = False
    bounds: Bounds | None = None
    # Without this or `bounds`, the labels decide whether it is graded.
    nominal: bool = False
    meanings: Mapping[str, str] = field(default_factory=dict)
    mirrors: Mapping[str, str] = field(default_factory=dict)


def stated_metric(name: str, said: Statement) -> Metric:
    """Checked, and not yet saved."""
    bounds = said.bounds or (None if said.nominal else range_of(said.labels, said.for_pairs))
    if len(said.labels) > MAX_LABELS or {WITHDRAWN, SKIPPED} & {*said.labels}:
        raise Invalid(f"labels: a metric takes at most {MAX_LABELS}, and not {WITHDRAWN} or {SKIPPED}")
    if bounds and (said.for_pairs or bounds[0] >= bounds[1]):
        raise Invalid("range: must run from a lower number to a higher one, and is not for pairs")
    metric = Metric(name=name, labels=list(dict.fromkeys(said.labels)), for_pairs=said.for_pairs)
    if bounds:
        metric.low, metric.high = bounds
        points = [*said.labels, *said.meanings] if said.labels else [*steps_of(*bounds), *said.meanings]
        metric.labels = in_order(set(map(metric.scale.read, points)))
    scale = metric.scale
    metric.meanings = {scale.read(label): meaning for label, meaning in said.meanings.items() if meaning}
    mirrors = {scale.read(one): scale.read(other) for one, other in said.mirrors.items()}
    metric.mirrors = mirrors | {other: one for one, other in mirrors.items()}
    if mirrors and (not said.for_pairs or any(metric.mirrors[other] != one for one, other in metric.mirrors.items())):
        raise Invalid("mirrors: only a pair's labels have them, and each label has one")
    return metric


def described(scale: Scale) -> str:
    if scale.bounds:
        return "The metric {!r} is now graded, from {:g} to {:g}.".format(scale.metric, *scale.bounds)
    return f"The metric {scale.metric!r} now takes the labels {list(scale.labels)}."
