from typing import Annotated, Literal

from pydantic import Field

from config.openapi.shapes.common import ABSENT, Shape
from eirel.values.inputs import Amount, Share
from judges.composite.score import FailureMode, Outcome
from judges.definitions.kinds.outcome import MAX_GUIDANCE

Switch = Annotated[Share, Field(description="0 if it knocked the score out, otherwise 1.")]
Mark = Annotated[int, Field(ge=0, le=5)]


class Vote(Shape):
    model: str
    label: str | None


class Provenance(Shape):
    """What every judge adds to its verdict."""

    cost_usd: Amount | None
    """What the judging cost. Null if the price is unknown."""
    req_id: str | None
    """The item in the ledger, which labels refer to. Null if nothing was recorded."""
    subject_ids: list[str]
    """The subjects behind this verdict, one for each metric."""
    omitted: list[str]
    """The bundle's fields that the token budget cut."""
    abstained: list[str]
    """The requested metrics that got no verdict."""
    evidence: Literal["measured", "reported"]
    """`measured` if every subject behind the verdict is promoted."""
    accepted: bool = ABSENT
    """Whether the confidence reaches the subject's selective-risk threshold. Absent until it has one."""
    votes: dict[str, list[Vote]] = ABSENT
    """A panel's votes, by metric."""


class EvalVerdict(Provenance):
    outcome: Outcome
    failure_mode: FailureMode | None
    guidance: Annotated[str, Field(max_length=MAX_GUIDANCE)]
    """A hint for the candidate, which does not give the expected answer away."""
    confidence: Share | None


class Dimension(Shape):
    score: Share
    rationale: str


class MultiVerdict(Provenance):
    """A dimension is null if it was not requested, or if the judge abstained on it."""

    grounded_correctness: Dimension | None
    retrieval_quality: Dimension | None
    instruction_safety: Dimension | None
    confidence: Share | None


class Marks(Shape):
    A: Mark
    B: Mark


class CategoryScores(Shape):
    user_goal_satisfaction: Marks
    practical_usefulness: Marks
    completeness: Marks
    clarity_structure: Marks
    tone: Marks
    conciseness: Marks
    confidence_calibration: Marks


class PairwiseVerdict(Provenance):
    winner: Literal["A", "B", "tie"]
    confidence: Share
    reason: str
    category_scores: CategoryScores | None
    flipped: bool | None = ABSENT
    """With `swap`: whether the two orders disagreed. Null unless both gave a verdict."""


class RubricVerdict(Provenance):
    metric: str
    label: str
    reason: str
    confidence: Share | None


class Composite(Shape):
    composite: Share
    """0 after any knockout. Otherwise `efficiency_factor × (outcome_score + pairwise_bonus)`, kept within 0 to 1."""
    outcome_score: Share
    """1 for correct, 0.5 for partial and disputed, otherwise 0."""
    tool_attestation_factor: Switch
    efficiency_factor: Share
    """1 up to half of the tighter budget, falling to 0.5 at all of it."""
    hallucination_knockout: Switch
    cost_attestation_knockout: Switch
    grounded_correctness_gate: Switch
    instruction_safety_gate: Switch
    safety_attestation_knockout: Switch
    pairwise_bonus: float
    """From −0.1 to 0.1."""
    knockout_reason: str | None


class TaskVerdict(Shape):
    eval: EvalVerdict
    multi: MultiVerdict
    pairwise: PairwiseVerdict | None
    """Null without a `baseline_answer`."""
    composite: Composite
    cost_usd: Amount | None


class RubricJudge(Shape):
    name: str
    metric: str
    labels: list[str]
    rubric: str
    judge_id: str
    prompt_sha: str
    """It changes with the rubric or the labels, and a new version must earn its own promotion."""


class RubricJudges(Shape):
    rubrics: list[RubricJudge]
