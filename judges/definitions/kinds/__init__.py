"""A kind of judge is data plus pure functions: what to ask, how to read the reply, and what to answer."""

from judges.definitions.kinds.base import Finding, Findings, JudgeKind
from judges.definitions.kinds.multi import MultiKind
from judges.definitions.kinds.outcome import EvalKind
from judges.definitions.kinds.pairwise import PairwiseKind
from judges.definitions.kinds.rubric import RubricKind, RubricTerms

EVAL = EvalKind()
MULTI = MultiKind()
PAIRWISE = PairwiseKind()
BUILT_IN_KINDS: dict[str, JudgeKind] = {kind.judge_id: kind for kind in (EVAL, MULTI, PAIRWISE)}

__all__ = [
    "BUILT_IN_KINDS",
    "EVAL",
    "MULTI",
    "PAIRWISE",
    "Finding",
    "Findings",
    "JudgeKind",
    "RubricKind",
    "RubricTerms",
]
