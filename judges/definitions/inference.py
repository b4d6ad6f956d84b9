"""Works out a metric's scale from the labels that are used on it."""

import math
from collections.abc import Collection, Sequence

from eirel.values.problems import Invalid
from judges.definitions.scales import NO, PASS_FAIL, PREFERENCES, YES, YES_OR_NO, number_in, number_label
from judges.definitions.sides import mirrors_among, opposite_spelling, plain_side

MAX_LABELS = 20
MAX_STEPS = 10
USUAL_RANGES = ((0, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100))

Bounds = tuple[float, float]


def range_of(labels: Collection[str], for_pairs: bool) -> Bounds | None:
    """None unless these labels make a graded metric."""
    numbers = [number for label in labels if (number := number_in(label)) is not None]
    if for_pairs or len(numbers) < len(labels) or set(numbers) <= {0, 1}:
        return None
    return min(numbers), max(numbers)


def room_to_grow(bounds: Bounds) -> Bounds:
    """Ratings of 2 to 4 may turn out to run from 1 to 5. A 50 among them is on another scale."""
    return next(((low, high) for low, high in USUAL_RANGES if low <= bounds[0] and bounds[1] <= high), bounds)


def steps_of(low: float, high: float) -> list[str]:
    """The numbers that a range offers as buttons."""
    is_whole = low == int(low) and high == int(high) and 1 < high - low <= MAX_STEPS
    steps = int(high - low) if is_whole else MAX_STEPS
    return list(dict.fromkeys(number_label(round(low + (high - low) * step / steps, 9)) for step in range(steps + 1)))


def graded_labels(used: Collection[str], bounds: Bounds) -> tuple[list[str], Bounds]:
    """A few numbers are the scale's own points. Many, such as a judge's averages, only show its range."""
    parts = 4 if bounds[1] - bounds[0] <= 1 else 1
    if len(used) <= MAX_STEPS + 1 and all(float(label) * parts % 1 == 0 for label in used):
        return sorted(used, key=float), bounds
    low, high = math.floor(bounds[0]), math.ceil(bounds[1])
    return steps_of(low, high), (low, high)


def nominal_labels(metric: str, used: Collection[str], for_pairs: bool) -> Sequence[str]:
    """With any that the file implies: a `no` beside its `yes`, or a `model_b` beside its `model_a`."""
    words = set(used)
    if len(words) > MAX_LABELS:
        raise Invalid(f"label: a metric takes at most {MAX_LABELS} labels, and {metric} has more")
    if words and for_pairs and words <= {label.lower() for label in PREFERENCES}:
        return PREFERENCES
    if for_pairs and mirrors_among(both_ways := sorted(words | set(map(opposite_spelling, words)))):
        return sorted(both_ways, key=lambda label: plain_side(label) == "tie")
    if words & {*PASS_FAIL} and words <= {*PASS_FAIL, *YES, *NO}:
        return PASS_FAIL
    if words and words <= {*YES, *NO}:
        return next(pair for pair in YES_OR_NO if words & {*pair, pair[0][0], pair[1][0]})
    return sorted(words)
