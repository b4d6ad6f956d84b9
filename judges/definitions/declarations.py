"""Finds each metric's scale, and declares the ones that a file brings for the first time."""

from collections.abc import Iterable, Mapping, Sequence

from eirel.values.problems import Invalid
from judges.definitions.inference import (
    MAX_LABELS,
    Bounds,
    graded_labels,
    nominal_labels,
    range_of,
    steps_of,
)
from judges.definitions.scales import BUILT_IN, WITHDRAWN, Scale, in_order, number_in, plain_label
from judges.models import Metric

__all__ = ["MAX_LABELS", "Declarations", "all_scales", "declare", "declared_labels", "scale_of"]


def all_scales() -> dict[str, Scale]:
    return {metric.name: metric.scale for metric in Metric.objects.all()} | BUILT_IN


def declared_labels() -> dict[str, tuple[str, ...]]:
    return {name: scale.labels for name, scale in all_scales().items() if name not in BUILT_IN and scale.labels}


def scale_of(metric: str) -> Scale:
    return BUILT_IN.get(metric) or Metric.objects.get(name=metric).scale


class Declarations:
    """The labels that a file uses for metrics which are not fully known yet."""

    def __init__(self) -> None:
        self.scales = all_scales()
        self.used: dict[str, set[str]] = {}
        self.stated: dict[str, Sequence[str]] = {}
        self.declared: list[Scale] = []

    def note(self, metric: str | None, label: str, stated: Sequence[str] | None = None) -> None:
        """`stated` is the whole scale, if the row gives it."""
        if metric is None:
            return
        scale = self.scales.get(metric)
        # A file that used a single label cannot have shown the whole scale.
        if scale is None or len(scale.labels) < 2:
            used = self.used.setdefault(metric, set(scale.labels if scale else ()))
            if stated and scale is None:
                if len(stated) > MAX_LABELS or WITHDRAWN in stated:
                    raise Invalid(f"metric_labels: takes at most {MAX_LABELS} labels, and not {WITHDRAWN}")
                self.stated.setdefault(metric, stated)
            if label not in {"", WITHDRAWN}:
                used.add(plain_label(label))
            if len(used) > MAX_LABELS and number_in(label) is None:
                used.discard(plain_label(label))
                raise Invalid(f"label: a metric takes at most {MAX_LABELS} labels, and {metric} has more")

    def scale(self, metric: str, is_pair: bool) -> Scale:
        """Call it inside the import's transaction, once every row has been noted."""
        if metric in self.used:
            used = self.used.pop(metric)
            if stated := self.stated.get(metric):
                scale = declare(metric, stated, is_pair)
            elif bounds := range_of(used, is_pair):
                labels, bounds = graded_labels(used, bounds)
                scale = declare(metric, labels, is_pair, bounds=bounds)
            else:
                scale = declare(metric, nominal_labels(metric, used, is_pair), is_pair)
            if scale != self.scales.get(metric):
                self.declared.append(scale)
            self.scales[metric] = scale
        self.scales[metric].check_fits(is_pair)
        return self.scales[metric]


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
