"""A role is data plus pure functions: what to ask, how to read the reply, and what to answer."""

from judges.roles.base import Finding, Findings, Role
from judges.roles.multi import MultiRole
from judges.roles.outcome import EvalRole
from judges.roles.pairwise import PairwiseRole
from judges.roles.rubric import RubricRole

EVAL = EvalRole()
MULTI = MultiRole()
PAIRWISE = PairwiseRole()

__all__ = ["EVAL", "MULTI", "PAIRWISE", "Finding", "Findings", "Role", "RubricRole"]
