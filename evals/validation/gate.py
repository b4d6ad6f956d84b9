"""The six floors. A value exactly on a floor passes."""

from dataclasses import dataclass, field
from math import floor

from annotation.floors import Floors
from eirel.values.formats import counted
from evals.stats.agreement import Units, krippendorff_alpha
from evals.stats.kappa import kappa, kappa_standard_error
from evals.stats.ratings import Ratings
from evals.validation.records import Refusal, refusal

# The judge may abstain on one gold item in this many.
ITEMS_PER_ABSTENTION = 10


@dataclass(frozen=True)
class Counts:
    ratings: Ratings
    abstained: int = 0
    # Admitted items that this subject has not judged.
    unjudged: int = 0
    # For each item that two or more people labelled, the values that they gave.
    overlap: Units = ()
    is_pairwise: bool = False
    swap_pairs: int = 0
    swap_flips: int = 0

    @property
    def n(self) -> int:
        return len(self.ratings)


@dataclass
class Assessment:
    kappa: float | None = None
    iaa: float | None = None
    swap_flip: float | None = None
    refusals: list[Refusal] = field(default_factory=list)
    # More labels could well change the result.
    is_inconclusive: bool = False

    def refuse(self, name: str, need: float, have: float, unit: str, text: str) -> None:
        self.refusals.append(refusal(text, name, need, have, unit))

    def refuse_undefined(self, text: str) -> None:
        self.refusals.append(refusal(text))
        self.is_inconclusive = True

    def explain(self, symbol: str, need: float, have: float, error: float | None) -> str:
        """Of a figure that is under its floor. A near miss is inconclusive."""
        is_near = need - have <= 2 * (error or 0)
        self.is_inconclusive |= is_near
        # Rounded down, so that it never reads as the floor itself.
        shortfall = f"{symbol} is {floor(round(have * 1000, 9)) / 1000:g}, and the floor is {need:g}."
        return f"{shortfall} That is near enough for more labels to change it." if is_near else shortfall


def assess(counts: Counts, floors: Floors) -> Assessment:
    found = Assessment()
    if (short := floors.judge_validation_min_n - counts.n) > 0:
        text = f"Label {counted(short, 'more item')} that this judge has given a verdict on."
        if counts.unjudged:
            text += f" It has not judged {counted(counts.unjudged, 'labelled item')}; verdicts on those count too."
        found.refuse("JudgeValidationMinN", floors.judge_validation_min_n, counts.n, "items", text)
        return found
    alpha = None
    if (short := floors.iaa_overlap_min_n - len(counts.overlap)) > 0:
        text = f"Find a second person to label {counted(short, 'item')} that somebody has already labelled."
        found.refuse("IAAOverlapMinN", floors.iaa_overlap_min_n, len(counts.overlap), "items", text)
    elif (alpha := krippendorff_alpha(counts.overlap, is_graded=counts.ratings.is_graded)) is None:
        found.refuse_undefined("People gave one class only, so their agreement is undefined. Label more items.")
    if counts.is_pairwise and (short := floors.swap_set_min_pairs - counts.swap_pairs) > 0:
        text = (
            f"Judge {counted(short, 'more pair')} in both orders. The loop does this for judges that run here; "
            "for others, import verdicts with order=swapped."
        )
        found.refuse("SwapSetMinPairs", floors.swap_set_min_pairs, counts.swap_pairs, "pairs", text)
    elif counts.is_pairwise:
        found.swap_flip = counts.swap_flips / counts.swap_pairs
    _check_kappa(found, counts.ratings, floors.judge_kappa_floor)
    if alpha:
        found.iaa = alpha.value
        if alpha.value < floors.gold_set_iaa_floor:
            why = found.explain("α", floors.gold_set_iaa_floor, *alpha)
            text = f"People agree too little with each other: {why} Settle what each label means, and correct them."
            found.refuse("GoldSetIAAFloor", floors.gold_set_iaa_floor, alpha.value, "alpha", text)
    if found.swap_flip is not None and found.swap_flip > floors.swap_flip_ceiling:
        text = "The verdict depends too often on the order of the answers. Compare another model."
        found.refuse("SwapFlipCeiling", floors.swap_flip_ceiling, found.swap_flip, "share of pairs", text)
    if counts.abstained * ITEMS_PER_ABSTENTION > (asked := counts.n + counts.abstained):
        text = (
            f"The judge abstained on {counts.abstained:,} of {asked:,} gold items, over a tenth. Read its raw replies."
        )
        found.refusals.append(refusal(text))
    return found


def _check_kappa(found: Assessment, ratings: Ratings, need: float) -> None:
    found.kappa = kappa(ratings)
    if found.kappa is None:
        found.refuse_undefined("The judge and people gave one class only, so κ is undefined. Label more items.")
    elif found.kappa < need:
        why = found.explain("κ", need, found.kappa, kappa_standard_error(ratings.within_its_cases()))
        text = f"The judge agrees too little with people: {why} Review the disagreements, or compare another model."
        found.refuse("JudgeKappaFloor", need, found.kappa, "kappa", text)
