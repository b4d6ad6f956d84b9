"""The labels that each metric takes, and the classes that agreement is measured on."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from eirel.values.problems import Invalid
from judges.composite.pass_marks import PASS_MARKS
from judges.definitions.meanings import MEANINGS
from judges.definitions.sides import plain_side

OUTCOME = "outcome"
PREFERENCE = "preference"
PASS_FAIL = ("pass", "fail")
PREFERENCES = ("A", "B", "tie")
SCORES = {"correct": 1.0, "partial": 0.5, "wrong": 0.0, "pass": 1.0, "fail": 0.0, "A": 1.0, "tie": 0.5, "B": 0.0}
# Takes back a person's earlier label. No scale holds it.
WITHDRAWN = "(withdrawn)"
# In a file: the person saw the item, and passed over it.
SKIPPED = "(skipped)"
YES = ("yes", "y", "true", "t", "1")
NO = ("no", "n", "false", "f", "0")
# Unlike yes and no, these say which label is the good one.
GOOD = ("pass", "passed", "correct")
BAD = ("fail", "failed", "wrong", "incorrect")
YES_OR_NO = (("yes", "no"), ("true", "false"), ("1", "0"))
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+|\d+,\d\d?)([eE][-+]?\d+)?", re.ASCII)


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
        if self.is_graded or (set(self.labels) == {"0", "1"} and not self.for_pairs):
            return float(label)
        if self.metric == OUTCOME or set(self.labels) in ({*PASS_FAIL}, {*PREFERENCES}):
            return SCORES[self.class_of(label)]
        if self.mirrors and all(map(plain_side, self.labels)):
            return SCORES[plain_side(label) or "tie"]
        return None

    def read(self, written: str) -> str:
        """The label in its own spelling, from however a person wrote it."""
        if self.bounds:
            return self._read_number(written, *self.bounds)
        if written in self.labels:
            return written
        word = plain_label(written)
        for label in self.labels:
            if plain_label(label) == word:
                return label
        if label := self._other_word_for(word):
            return label
        raise Invalid(f"label: {written[:50]!r} is not one of {', '.join(self.labels)} ({self.metric})")

    def takes(self, written: str) -> bool:
        try:
            return bool(self.read(written))
        except Invalid:
            return False

    def _other_word_for(self, word: str) -> str:
        if self.metric == OUTCOME or set(self.labels) == set(PASS_FAIL):
            good, bad = ("correct", "wrong") if self.metric == OUTCOME else PASS_FAIL
            return good if word in YES + GOOD else bad if word in NO + BAD else ""
        for yes, no in YES_OR_NO:
            if set(self.labels) == {yes, no}:
                return yes if word in YES else no if word in NO else ""
        if self.mirrors and (side := plain_side(word)):
            same_side = [label for label in self.labels if plain_side(label) == side]
            # Of the labels for neither answer, only a plain tie can stand for another.
            if len(same_side) == 1 and (side != "tie" or same_side == ["tie"]):
                return same_side[0]
        return ""

    def _read_number(self, written: str, low: float, high: float) -> str:
        if (number := number_in(written)) is not None and low <= number <= high:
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


def number_in(written: str) -> float | None:
    """A comma before three digits could mark thousands, so that is no number."""
    if NUMBER.fullmatch(text := written.strip()) and math.isfinite(number := float(text.replace(",", "."))):
        return number
    return None


def plain_label(written: str) -> str:
    """The same for every spelling of one label."""
    number = number_in(written)
    return written.strip().lower() if number is None else number_label(number)


def in_order(labels: Iterable[str]) -> list[str]:
    """Numbers by size, and words as they were declared."""
    given = list(labels)
    return given if None in map(number_in, given) else sorted(given, key=lambda label: number_in(label) or 0)


def default_metric(is_pair: bool) -> str:
    return PREFERENCE if is_pair else OUTCOME
