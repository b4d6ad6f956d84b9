"""A role is data plus pure functions: what to ask, how to read the reply, and what to answer."""

from judges.definitions.kinds.base import Finding, Findings, JudgeKind
from judges.definitions.kinds.multi import MultiKind
from judges.definitions.kinds.outcome import EvalKind
from judges.definitions.kinds.pairwise import PairwiseKind
from judges.definitions.kinds.rubric import RubricKind

EVAL = EvalKind()
MULTI = MultiKind()
PAIRWISE = PairwiseKind()

__all__ = ["EVAL", "MULTI", "PAIRWISE", "Finding", "Findings", "JudgeKind", "RubricKind"]
