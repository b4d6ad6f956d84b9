"""The result of comparing an answer with one alternative of the reference."""

from dataclasses import dataclass

PASS = 0.6
UNSURE = 0.5


@dataclass(frozen=True)
class Comparison:
    support: float
    confidence: float
    is_partial: bool = False
    is_evasive: bool = False  # it commits to nothing, as opposed to something wrong

    @property
    def is_match(self) -> bool:
        return self.support >= PASS


SAME = Comparison(1.0, 0.98)
DIFFERENT = Comparison(0.0, 0.93)
CANNOT_TELL = Comparison(0.3, 0.4)
HEDGED = Comparison(0.4, UNSURE, is_evasive=True)
