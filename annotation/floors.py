"""What a judge must show before it is promoted. The queue and the gate read the same numbers."""

from dataclasses import dataclass

FLOOR_NAMES = [
    "JudgeValidationMinN",
    "IAAOverlapMinN",
    "SwapSetMinPairs",
    "JudgeKappaFloor",
    "GoldSetIAAFloor",
    "SwapFlipCeiling",
]


@dataclass(frozen=True)
class Floors:
    judge_validation_min_n: int = 50
    iaa_overlap_min_n: int = 20
    swap_set_min_pairs: int = 30
    judge_kappa_floor: float = 0.5
    gold_set_iaa_floor: float = 0.6
    swap_flip_ceiling: float = 0.1
