"""The six floors. Comparisons are exact, so that a value on a floor passes."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from annotation.floors import Floors
from eirel.values.formats import counted
from evals.stats.agreement import alpha_standard_error, cohen_kappa, kappa_standard_error, krippendorff_alpha

MAX_ABSTAINED = Fraction(1, 10)


@dataclass(frozen=True)
class Counts:
    # Rows are people's classes, and columns the judge's.
    confusion: list[list[int]]
    abstained: int = 0
    # Admitted items that this subject has not judged.
    unjudged: int = 0
    # For each item that two or more people labelled, the classes that they gave.
    overlap: list[list[int]] = field(default_factory=list)
    is_pairwise: bool = False
    swap_pairs: int = 0
    swap_flips: int = 0

    @property
    def n(self) -> int:
        return sum(map(sum, self.confusion))


@dataclass
class Assessment:
    kappa: Fraction | None = None
    iaa: Fraction | None = None
    swap_flip: Fraction | None = None
    refusals: list[dict[str, Any]] = field(default_factory=list)
    # More labels could well change the outcome.
    is_inconclusive: bool = False

    def refuse(self, floor: str, need: float, have: float | Fraction, unit: str, text: str) -> None:
        self.refusals.append(refusal(text, floor, need, float(have) if isinstance(have, Fraction) else have, unit))

    def refuse_undefined(self, text: str) -> None:
        self.refusals.append(refusal(text))
        self.is_inconclusive = True

    def require_agreement(
        self, floor: str, need: float, have: Fraction, error: float | None, unit: str, text: str
    ) -> None:
        if have < _exact(need):
            self.refuse(floor, need, have, unit, text)
            self.is_inconclusive |= need - have <= 2 * (error or 0)


def refusal(text: str, floor: str = "", need: float = 0, have: float = 0, unit: str = "") -> dict[str, Any]:
    """With no floor, it is about the evidence's shape."""
    return {"floor": floor, "need": need, "have": have, "unit": unit, "text": text}


def assess(counts: Counts, floors: Floors) -> Assessment:
    found = Assessment()
    if (short := floors.judge_validation_min_n - counts.n) > 0:
        text = f"Label {counted(short, 'more item')} that this judge has given a verdict on."
        if counts.unjudged:
            text += f" It has not judged {counted(counts.unjudged, 'labelled item')}; verdicts on those count too."
        found.refuse("JudgeValidationMinN", floors.judge_validation_min_n, counts.n, "items", text)
        return found
    if (short := floors.iaa_overlap_min_n - len(counts.overlap)) > 0:
        text = f"Find a second person to label {counted(short, 'item')} that somebody has already labelled."
        found.refuse("IAAOverlapMinN", floors.iaa_overlap_min_n, len(counts.overlap), "items", text)
    else:
        found.iaa = krippendorff_alpha(counts.overlap)
        if found.iaa is None:
            found.refuse_undefined("People gave one class only, so their agreement is undefined. Label more items.")
    if counts.is_pairwise and (short := floors.swap_set_min_pairs - counts.swap_pairs) > 0:
        text = (
            f"Judge {counted(short, 'more pair')} in both orders. The loop does this for judges that run here; "
            "for others, import verdicts with order=swapped."
        )
        found.refuse("SwapSetMinPairs", floors.swap_set_min_pairs, counts.swap_pairs, "pairs", text)
    elif counts.is_pairwise:
        found.swap_flip = Fraction(counts.swap_flips, counts.swap_pairs)
    _compare_figures(found, counts, floors)
    return found


def _compare_figures(found: Assessment, counts: Counts, floors: Floors) -> None:
    found.kappa = cohen_kappa(counts.confusion)
    if found.kappa is None:
        found.refuse_undefined("The judge and people gave one class only, so κ is undefined. Label more items.")
    else:
        text = "The judge agrees too little with people. Review the disagreements, or compare another model."
        error = kappa_standard_error(counts.confusion)
        found.require_agreement("JudgeKappaFloor", floors.judge_kappa_floor, found.kappa, error, "kappa", text)
    if found.iaa is not None:
        text = "People agree too little with each other. Settle what each label means, and correct the labels."
        error = alpha_standard_error(counts.overlap)
        found.require_agreement("GoldSetIAAFloor", floors.gold_set_iaa_floor, found.iaa, error, "alpha", text)
    if found.swap_flip is not None and found.swap_flip > _exact(floors.swap_flip_ceiling):
        text = "The verdict depends too often on the order of the answers. Compare another model."
        found.refuse("SwapFlipCeiling", floors.swap_flip_ceiling, found.swap_flip, "share of pairs", text)
    if counts.abstained > MAX_ABSTAINED * (asked := counts.n + counts.abstained):
        text = (
            f"The judge abstained on {counts.abstained:,} of {asked:,} gold items, over a tenth. Read its raw replies."
        )
        found.refusals.append(refusal(text))


def _exact(floor: float) -> Fraction:
    return Fraction(str(floor))
