"""The metrics that a file's labels and verdicts are on. One that is new is declared from what the file shows."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from eirel.files.cells import FileRow, Listed, Nested, RequiredWord
from eirel.files.columns import GAP_MARKS
from eirel.files.lots import column_name
from eirel.values.inputs import Note
from eirel.values.problems import Invalid
from judges.definitions.declarations import Statement, all_scales, described, stated_metric
from judges.definitions.inference import MAX_LABELS, Bounds, graded_labels, nominal_labels, range_of, room_to_grow
from judges.definitions.scales import BUILT_IN, SKIPPED, WITHDRAWN, Scale, default_metric, number_in, plain_label
from judges.models import Metric

NOMINAL = "nominal"
RANGE = re.compile(r"(-?[\d.e+]+?) ?(?:to|\.\.|-|–) ?(-?[\d.e+]+)")
NO_LABELS = {"", WITHDRAWN, SKIPPED}
MAX_SPELLINGS = 200
# For what names no metric and does not fit the usual one.
RATING, WORDS = "rating", "label"

# Called with a row's line or index, and what is wrong with it.
Reject = Callable[[int, str], None]


def bounds_in(scale: str) -> Bounds | None:
    """None for `nominal`."""
    if scale.lower() == NOMINAL:
        return None
    low, high = map(number_in, found.groups()) if (found := RANGE.fullmatch(scale)) else (None, None)
    if low is None or high is None or low >= high:
        raise ValueError(f"must be {NOMINAL}, or a range such as 1 to 5")
    return low, high


def _is_scale(scale: str) -> str:
    bounds_in(scale)
    return scale


class MetricRow(FileRow):
    """What a row may say of its metric, whose rows need not use every label."""

    metric_labels: Annotated[list[RequiredWord], Field(max_length=MAX_LABELS), Listed] | None = None
    metric_scale: Annotated[RequiredWord, AfterValidator(_is_scale)] | None = None
    metric_meanings: Annotated[dict[RequiredWord, Note], Nested] | None = None
    metric_mirrors: Annotated[dict[RequiredWord, RequiredWord], Nested] | None = None


def metric_columns() -> dict[str, dict[str, Any]]:
    """For each declared metric, what an export adds to its rows."""
    columns = {}
    for metric in Metric.objects.all():
        scale = metric.scale
        kind = NOMINAL if range_of(scale.labels, scale.for_pairs) else None
        said = (scale.labels, "{:.12g} to {:.12g}".format(*scale.bounds) if scale.bounds else kind)
        values = zip(MetricRow.model_fields, (*said, scale.meanings, metric.mirrors), strict=True)
        columns[metric.name] = {name: value for name, value in values if value}
    return columns


def metric_name(written: str) -> str:
    return column_name(written) if column_name(written) in BUILT_IN else written.lower()


class Usage:
    """The labels written on one metric, each with its first line. Of very many numbers, only the ends matter."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self._counts = [0, 0]
        self._ends: list[tuple[float, str, int]] = []

    def note(self, written: str, line: int) -> None:
        if written in self.lines or written in NO_LABELS:
            return
        number = number_in(written)
        self._counts[number is None] += 1
        if self._counts[number is None] <= MAX_SPELLINGS:
            self.lines[written] = line
        elif number is not None:
            ends = [*self._ends, (number, written, line)]
            self._ends = [min(ends), max(ends)]

    def all(self) -> dict[str, int]:
        return self.lines | {written: line for _, written, line in self._ends}


class Declarations:
    """Note each label, then `settle`. After that, `read` gives each label in its metric's own spelling."""

    def __init__(self, scale: str | None = None, *, may_name: bool = False) -> None:
        self._scale, self._may_name = scale, may_name
        self._known = all_scales()
        self._used: dict[tuple[str, bool], Usage] = defaultdict(Usage)
        self._stated: dict[str, dict[str, Any]] = defaultdict(dict)
        self._changed: dict[str, Metric] = {}
        self.scales: dict[tuple[str, bool], Scale] = {}
        self._refusals: dict[tuple[str, bool], str] = {}
        self.remarks: list[str] = []
        self.first_lines: dict[tuple[str, bool], int] = {}
        self.read = lru_cache(maxsize=4096)(self._read)

    def note(self, metric: str, is_pair: bool, written: str, line: int) -> None:
        """An empty `metric` is the usual one for such an item."""
        self.first_lines.setdefault((metric, is_pair), line)
        self._used[metric, is_pair].note(written, line)

    def state(self, metric: str, column: str, value: Any) -> None:
        self._stated[metric].setdefault(column, value)

    def is_gap(self, metric: str, written: str) -> bool:
        """NA and the like are no label, unless the metric is declared with one."""
        if written not in GAP_MARKS:
            return False
        labels = self._known[metric].labels if metric in self._known else self._stated[metric].get("metric_labels", ())
        return written.lower() not in map(str.lower, labels)

    def settle(self, reject: Reject) -> None:
        """Writes nothing."""
        self._changed, self.remarks = {}, []
        self.read.cache_clear()
        stored = Metric.objects.in_bulk()
        for (named, is_pair), usage in self._used.items():
            used = usage.all()
            name = named or self._usual_metric(used, is_pair)
            try:
                known = self._changed.get(name) or stored.get(name)
                # Among ratings, a word is a slip.
                shown = _numbers_among(used) if name == RATING and not (named or self._scale) else used
                scale = BUILT_IN.get(name) or self._grown(name, known, shown, is_pair, self._stated[named]).scale
                scale.check_fits(is_pair)
            except Invalid as fault:
                late = list(used.values())[MAX_LABELS:] if fault.detail.startswith("label:") else []
                reject(late[0] if late else self.first_lines[named, is_pair], fault.detail)
                self._refusals[named, is_pair] = fault.detail
                continue
            self.scales[named, is_pair] = scale
            for written, line in used.items():
                try:
                    scale.read(written)
                except Invalid as fault:
                    advice = "" if named else ". For another metric, name it with --metric"
                    reject(line, fault.detail + (advice if name in BUILT_IN else ". `declare` changes a metric"))

    def save(self, reject: Reject) -> list[str]:
        """Settles again, inside the caller's transaction. Returns the metrics that are new."""
        self.settle(reject)
        for metric in self._changed.values():
            metric.save()
        return [name for name in self._changed if name not in self._known]

    @property
    def widened(self) -> list[str]:
        return [name for name in self._changed if name in self._known]

    def _read(self, metric: str, is_pair: bool, written: str) -> tuple[str, str]:
        if (scale := self.scales.get((metric, is_pair))) is None:
            raise Invalid(self._refusals[metric, is_pair])
        return scale.metric, written if written in NO_LABELS else scale.read(written)

    def _usual_metric(self, used: dict[str, int], is_pair: bool) -> str:
        usual = default_metric(is_pair)
        numbers = _numbers_among(used)
        if self._scale or (self._may_name and 2 * len(numbers) > len(used) and range_of(numbers, is_pair)):
            return RATING
        # A single label that fits makes the others look like slips.
        return WORDS if self._may_name and used and not any(map(BUILT_IN[usual].takes, used)) else usual

    def _grown(
        self, name: str, known: Metric | None, used: Collection[str], is_pair: bool, stated: dict[str, Any]
    ) -> Metric:
        words, kind = set(map(plain_label, used)), self._scale or stated.get("metric_scale")
        before = known and known.scale
        if known is None or not known.labels:
            metric = _first_seen(name, words, is_pair, kind, stated)
        else:
            metric = known
            _widen(metric, words)
            if kind and bounds_in(kind) != metric.scale.bounds:
                self.remarks.append(f"The metric {name!r} is known, and keeps its scale. `declare` changes it.")
        if meanings := stated.get("metric_meanings"):
            metric.meanings = {metric.scale.read(label): text for label, text in meanings.items()} | metric.meanings
        if metric.scale != before:
            self._changed[name] = metric
            self.remarks.append(described(metric.scale))
            numbers = _numbers_among(words)
            if not kind and not is_pair and len(words) > len(numbers) > 2:
                self.remarks.append(f"It is nominal, because {min(words - {*numbers})!r} is no number.")
        return metric


def _numbers_among(labels: Collection[str]) -> list[str]:
    return [label for label in labels if number_in(label) is not None]


def _first_seen(name: str, words: set[str], is_pair: bool, kind: str | None, stated: dict[str, Any]) -> Metric:
    labels, bounds = stated.get("metric_labels", ()), bounds_in(kind) if kind else None
    if not (labels or kind) and (seen := range_of(words, is_pair)):
        metric = Metric(name=name, is_inferred=True)
        _span(metric, words, seen)
        return metric
    labels = labels or (() if bounds else nominal_labels(name, words, is_pair))
    said = Statement(labels, is_pair, bounds, bool(kind) and not bounds, mirrors=stated.get("metric_mirrors", {}))
    return stated_metric(name, said)


def _widen(metric: Metric, words: set[str]) -> None:
    scale = metric.scale
    if scale.bounds and metric.is_inferred:
        numbers = {word: number for word in words if (number := number_in(word)) is not None}
        low, high = room_to_grow(scale.bounds)
        # One or two numbers say next to nothing of the range.
        fitting = {word: number for word, number in numbers.items() if low <= number <= high or len(scale.labels) < 3}
        ends = [*scale.bounds, *fitting.values()]
        whole = {word for word, number in fitting.items() if number.is_integer()}
        if (min(ends), max(ends)) != scale.bounds or whole - {*scale.labels}:
            _span(metric, {*scale.labels, *fitting}, (min(ends), max(ends)))
    elif not scale.bounds and len(scale.labels) < 2:
        # A file that used a single label cannot have shown the whole scale.
        more = nominal_labels(metric.name, words | {*scale.labels}, metric.for_pairs)
        metric.labels = list(dict.fromkeys([*scale.labels, *more]))


def _span(metric: Metric, words: set[str], bounds: Bounds) -> None:
    metric.labels, bounds = graded_labels(words, bounds)
    if bounds[0] == bounds[1]:
        bounds = bounds[0] - 1, bounds[1]
    metric.low, metric.high = bounds
