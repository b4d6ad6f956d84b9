"""Finds each metric's scale, and declares the ones that a file brings for the first time."""

from collections.abc import Iterable, Sequence

from eirel.values.problems import Invalid
from judges.definitions.scales import BUILT_IN, NO, PASS_FAIL, PREFERENCES, WITHDRAWN, YES, Scale
from judges.models import Metric

MAX_LABELS = 20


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
            if label in {"", WITHDRAWN} or label.lower() in used:
                return
            if len(used) == MAX_LABELS:
                raise Invalid(f"label: a metric takes at most {MAX_LABELS} labels, and {metric} has more")
            used.add(label.lower())

    def scale(self, metric: str, is_pair: bool) -> Scale:
        """Call it inside the import's transaction, once every row has been noted."""
        if metric in self.used:
            used = self.used.pop(metric)
            scale = declare(metric, self.stated.get(metric) or _whole_scale(used, is_pair), is_pair)
            if scale != self.scales.get(metric):
                self.declared.append(scale)
            self.scales[metric] = scale
        self.scales[metric].check_fits(is_pair)
        return self.scales[metric]


def declare(name: str, labels: Iterable[str], for_pairs: bool) -> Scale:
    """Labels are only ever added, so that everything stored keeps its meaning."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    metric, _ = Metric.objects.get_or_create(name=name, defaults={"for_pairs": for_pairs})
    metric.labels = list(dict.fromkeys([*metric.labels, *labels]))
    metric.save()
    return metric.scale


def _whole_scale(used: set[str], is_pair: bool) -> Iterable[str]:
    if used and is_pair and used <= {label.lower() for label in PREFERENCES}:
        return PREFERENCES
    if used and used <= {*YES, *NO}:
        return PASS_FAIL
    return sorted(used)
