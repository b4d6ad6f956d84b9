"""The labels that each metric takes, and the classes that agreement is measured on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from eirel.values.problems import Invalid
from judges.composite.pass_marks import PASS_MARKS

OUTCOME = "outcome"
PREFERENCE = "preference"
PASS_FAIL = ("pass", "fail")
PREFERENCES = ("A", "B", "tie")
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

    @property
    def classes(self) -> list[str]:
        return [label for label in self.labels if label not in self.merged]

    def class_of(self, label: str) -> str:
        return self.merged.get(label, label)

    def read(self, written: str) -> str:
        """The label in its own spelling, from however a person wrote it."""
        if written in self.labels:
            return written
        word = written.strip().casefold()
        for label in self.labels:
            if label.casefold() == word:
                return label
        if word in YES + NO and (self.metric == OUTCOME or set(self.labels) == set(PASS_FAIL)):
            return (("correct", "wrong") if self.metric == OUTCOME else PASS_FAIL)[word in NO]
        raise Invalid(f"label: {written[:50]!r} is not one of {', '.join(self.labels)} ({self.metric})")

    def check_fits(self, is_pair: bool) -> None:
        if is_pair != self.for_pairs:
            needs = "two answers" if self.for_pairs else "one answer"
            raise Invalid(f"metric: {self.metric} is for items with {needs}")


BUILT_IN = {
    OUTCOME: Scale(
        OUTCOME,
        ("correct", "partial", "wrong", "hallucinated", "refused", "disputed"),
        merged={"disputed": "partial", "hallucinated": "wrong", "refused": "wrong"},
    ),
    PREFERENCE: Scale(PREFERENCE, PREFERENCES, for_pairs=True),
    **{metric: Scale(metric, PASS_FAIL) for metric in PASS_MARKS},
}


def default_metric(is_pair: bool) -> str:
    return PREFERENCE if is_pair else OUTCOME


def other_way_round(label: str) -> str:
    """A preference in the terms of the opposite order."""
    return {"A": "B", "B": "A"}.get(label, label)
