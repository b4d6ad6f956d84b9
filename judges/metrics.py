"""Finds each metric's scale, and declares the ones that a file brings for the first time."""

from collections.abc import Iterable

from eirel.problems import Invalid
from judges.models import Metric
from judges.scales import BUILT_IN, NO, PASS_FAIL, PREFERENCES, WITHDRAWN, YES, Scale

MAX_LABELS = 20


def all_scales() -> dict[str, Scale]:
    return {metric.name: metric.scale for metric in Metric.objects.all()} | BUILT_IN


def scale_of(metric: str) -> Scale:
    return BUILT_IN.get(metric) or Metric.objects.get(name=metric).scale


class Declarations:
    """The labels that a file uses for metrics which are not fully known yet."""

    def __init__(self) -> None:
        self.scales = all_scales()
        self.used: dict[str, set[str]] = {}

    def note(self, metric: str | None, label: str) -> None:
        if metric is None:
            return
        scale = self.scales.get(metric)
        # A file that used a single label cannot have shown the whole scale.
        if scale is None or len(scale.labels) < 2:
            used = self.used.setdefault(metric, set(scale.labels if scale else ()))
            if label in {"", WITHDRAWN} or label.lower() in used:
                return
            if len(used) == MAX_LABELS:
                raise Invalid(f"label: a metric takes at most {MAX_LABELS} labels, and {metric} has more")
            used.add(label.lower())

    def scale(self, metric: str, is_pair: bool) -> Scale:
        """Call it inside the import's transaction, once every row has been noted."""
        if metric in self.used:
            self.scales[metric] = declare(metric, _whole_scale(self.used.pop(metric), is_pair), is_pair)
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
