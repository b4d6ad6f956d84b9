"""The labels that each metric takes, and the classes that agreement is measured on."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from eirel.values.problems import Invalid
from judges.composite.pass_marks import PASS_MARKS
from judges.definitions.meanings import MEANINGS

OUTCOME = "outcome"
PREFERENCE = "preference"
PASS_FAIL = ("pass", "fail")
PREFERENCES = ("A", "B", "tie")
SCORES = {"correct": 1.0, "partial": 0.5, "wrong": 0.0, "pass": 1.0, "fail": 0.0, "A": 1.0, "tie": 0.5, "B": 0.0}
# Takes back a person's earlier label. No scale holds it.
WITHDRAWN = "(withdrawn)"
YES = ("yes", "true", "pass", "1")
NO = ("no", "false", "fail", "0")


@dataclass(frozen=True)
class Scale:
    metric: str
    labels: tuple[str, ...]
    for_pairs: bool = False
    # Labels that change the score in the same way as another one.
    merged: Mapping[str, str] = field(default_factory=dict)
    # The least and the greatest number, if it is graded. Any number between them is a valid label.
    bounds: tuple[float, float] | None = None
    # Judges and annotators read the same words.
    meanings: Mapping[str, str] = field(default_factory=dict)
    # For pairs: what each label becomes when the answers change places. Empty while that is unknown.
    mirrors: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_graded(self) -> bool:
        return self.bounds is not None

    @property
    def classes(self) -> list[str]:
        return [label for label in self.labels if label not in self.merged]

    def class_of(self, label: str) -> str:
        return self.merged.get(label, label)

    def mirrored(self, label: str) -> str:
        return self.mirrors.get(label, label)

    def score_of(self, label: str) -> float | None:
        """None where nothing says which labels are good. A pair's score is that of answer A."""
        if self.is_graded:
            return float(label)
        if self.metric == OUTCOME or set(self.labels) in ({*PASS_FAIL}, {*PREFERENCES}):
            return SCORES[self.class_of(label)]
        return None

    def read(self, written: str) -> str:
        """The label in its own spelling, from however a person wrote it."""
        if written in self.labels:
            return written
        word = written.strip().casefold()
        for label in self.labels:
            if label.casefold() == word:
                return label
        if self.bounds:
            return self._read_number(written, *self.bounds)
        if word in YES + NO and (self.metric == OUTCOME or set(self.labels) == set(PASS_FAIL)):
            return (("correct", "wrong") if self.metric == OUTCOME else PASS_FAIL)[word in NO]
        raise Invalid(f"label: {written[:50]!r} is not one of {', '.join(self.labels)} ({self.metric})")

    def _read_number(self, written: str, low: float, high: float) -> str:
        with suppress(ValueError):
            if low <= (number := float(written)) <= high:
                return number_label(number)
        raise Invalid(f"label: {written[:50]!r} is not a number from {low:g} to {high:g} ({self.metric})")

    def check_fits(self, is_pair: bool) -> None:
        if is_pair != self.for_pairs:
            needs = "two answers" if self.for_pairs else "one answer"
            raise Invalid(f"metric: {self.metric} is for items with {needs}")


BUILT_IN = {
    OUTCOME: Scale(
        OUTCOME,
        ("correct", "partial", "wrong", "hallucinated", "refused", "disputed"),
        merged={"disputed": "partial", "hallucinated": "wrong", "refused": "wrong"},
        meanings=MEANINGS[OUTCOME],
    ),
    PREFERENCE: Scale(
        PREFERENCE, PREFERENCES, for_pairs=True, meanings=MEANINGS[PREFERENCE], mirrors={"A": "B", "B": "A"}
    ),
    **{metric: Scale(metric, PASS_FAIL, meanings=MEANINGS[metric]) for metric in PASS_MARKS},
}


def number_label(number: float) -> str:
    """One spelling for each number, so that 4 and 4.0 are one label."""
    return f"{number + 0.0:.12g}"


def default_metric(is_pair: bool) -> str:
    return PREFERENCE if is_pair else OUTCOME


def other_way_round(label: str) -> str:
    """A preference in the terms of the opposite order."""
    return {"A": "B", "B": "A"}.get(label, label)
