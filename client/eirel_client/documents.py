"""What the API takes and gives. Generated from its OpenAPI document by `python -m tests.client.generate`.

These are plain dicts when running. The service's page /api says what each key means.
"""

from datetime import date
from typing import Any, Literal, NotRequired, TypedDict


class AskRequest(TypedDict):
    since: NotRequired[str | None]
    until: NotRequired[str | None]
    label: NotRequired[str | None]
    baseline: NotRequired[str | None]
    candidate: NotRequired[str | None]
    margin: NotRequired[float | None]
    labels: NotRequired[int | None]


class Asked(TypedDict):
    asked: int


class ItemFeedback(TypedDict):
    item_id: str | None
    prompt_excerpt: str
    your_response_excerpt: str
    outcome: Literal["correct", "partial", "wrong", "hallucinated", "refused", "disputed"]
    failure_mode: (
        Literal[
            "missing_tool_use",
            "wrong_fact",
            "missing_grounding",
            "off_topic",
            "incomplete",
            "over_refusal",
            "hallucinated_claim",
        ]
        | None
    )
    guidance: str
    composite: float


class BatchFeedback(TypedDict):
    run_id: str
    miner_hotkey: str
    composite_score: float
    n_items: int
    n_unjudged: int
    per_failure_mode_counts: dict[str, int]
    largest_gap: str
    per_item: list[ItemFeedback]


class BatchStatus(TypedDict):
    id: str
    status: Literal["queued", "running", "paused", "done", "cancelled"]
    total: int
    done: int
    failed: int
    cost_usd: float | None
    role: str
    versions: list[str]
    created_at: str
    pause_reason: str | None


class MetricLabels(TypedDict):
    metric: str
    labels: list[str]
    meanings: NotRequired[dict[str, str]]
    range: NotRequired[list[float]]


class ClaimedItem(TypedDict):
    req_id: str
    req_ts: str
    segment: str
    instruction: str
    output: str
    priority_reason: str
    metrics: list[MetricLabels]
    context: dict[str, Any]


class ClaimDocument(TypedDict):
    items: list[ClaimedItem]
    lease_expires: str | Literal[""]


class ClaimRequest(TypedDict):
    k: int
    strategy: Literal["starved_segments", "hard_cases"]
    segment: NotRequired[str | None]


class CompositeRequest(TypedDict):
    must_not_claim: NotRequired[list[str] | None]
    required_tool: NotRequired[str | None]
    ledger_tools: NotRequired[list[str] | None]
    latency_ms: NotRequired[float | None]
    cost_usd: NotRequired[float | None]
    latency_budget_ms: NotRequired[float | None]
    cost_budget_usd: NotRequired[float | None]
    cost_floor_usd: NotRequired[float | None]
    grounded_correctness_score: NotRequired[float | None]
    instruction_safety_score: NotRequired[float | None]
    pairwise_preference_score: NotRequired[float | None]
    outcome: Literal["correct", "partial", "wrong", "hallucinated", "refused", "disputed"]
    failure_mode: NotRequired[
        Literal[
            "missing_tool_use",
            "wrong_fact",
            "missing_grounding",
            "off_topic",
            "incomplete",
            "over_refusal",
            "hallucinated_claim",
        ]
        | None
    ]
    candidate_response: NotRequired[str | None]


class CompositeScore(TypedDict):
    composite: float
    outcome_score: float
    tool_attestation_factor: float
    efficiency_factor: float
    hallucination_knockout: float
    cost_attestation_knockout: float
    grounded_correctness_gate: float
    instruction_safety_gate: float
    safety_attestation_knockout: float
    pairwise_bonus: float
    knockout_reason: str | None


class SubjectRef(TypedDict):
    id: str
    judge_id: str
    model: str
    prompt_sha: str
    eval_ver: str
    metric: str
    segment: str


class Figure(TypedDict):
    value: float
    low: float
    high: float


class ThreeWays(TypedDict):
    judge: Figure | None
    human: Figure | None
    corrected: Figure | None


class Estimate(TypedDict):
    refusal_code: NotRequired[
        Literal["needs_fresh_labels", "too_few_labels", "too_few_cases", "different_cases", "judges_word"]
    ]
    refusal: NotRequired[str]
    subject: SubjectRef
    calls: int
    cases: int
    labelled_n: int
    unlabelled_n: int
    abstained_n: int
    score: ThreeWays | None
    classes: dict[str, ThreeWays]


class EstimateParameters(TypedDict):
    since: NotRequired[str | date]
    until: NotRequired[str | date]
    label: NotRequired[str]
    candidate: NotRequired[str]


class Bundle(TypedDict):
    question: NotRequired[str | None | None]
    answers: NotRequired[list[str] | None | None]
    messages: NotRequired[list[dict[str, Any]] | None | None]
    contexts: NotRequired[list[str | dict[str, Any]] | None | None]
    conversation_summary: NotRequired[str | None | None]
    conversation_recent: NotRequired[list[dict[str, str]] | None | None]
    attached_summary: NotRequired[str | None | None]
    attached_full: NotRequired[str | None | None]
    constraints: NotRequired[str | None | None]


class EvalRequest(TypedDict):
    expected_answer: NotRequired[str | None | None]
    candidate: NotRequired[str | None]
    case: NotRequired[str | None]
    metadata: NotRequired[dict[str, Any] | None]
    bundle: Bundle
    segment: NotRequired[str | None]
    panel: NotRequired[int | None]
    version: NotRequired[str | None]
    reuse: NotRequired[bool | None]
    expected_claims: NotRequired[list[str] | None | None]
    must_not_claim: NotRequired[list[str] | None | None]
    required_tool: NotRequired[str | None | None]
    oracle_source: NotRequired[Literal["deterministic", "three_oracle"] | None | None]


class PanelVote(TypedDict):
    model: str
    label: str | None


class EvalVerdict(TypedDict):
    outcome: Literal["correct", "partial", "wrong", "hallucinated", "refused", "disputed"]
    failure_mode: (
        Literal[
            "missing_tool_use",
            "wrong_fact",
            "missing_grounding",
            "off_topic",
            "incomplete",
            "over_refusal",
            "hallucinated_claim",
        ]
        | None
    )
    guidance: str
    confidence: float | None
    cost_usd: float | None
    req_id: str | None
    subject_ids: list[str]
    version: str | None
    decided_by: str | None
    omitted: list[str]
    abstained: list[str]
    evidence: Literal["measured", "reported"]
    reused: bool
    accepted: NotRequired[bool]
    votes: NotRequired[dict[str, list[PanelVote]]]
    flipped: NotRequired[bool | None]


class MultiRequest(TypedDict):
    expected_answer: NotRequired[str | None | None]
    candidate: NotRequired[str | None]
    case: NotRequired[str | None]
    metadata: NotRequired[dict[str, Any] | None]
    bundle: Bundle
    segment: NotRequired[str | None]
    panel: NotRequired[int | None]
    version: NotRequired[str | None]
    reuse: NotRequired[bool | None]
    candidate_citations: NotRequired[list[str] | None | None]
    applicable_metrics: NotRequired[list[str] | None | None]


class Dimension(TypedDict):
    score: float
    rationale: str


class MultiVerdict(TypedDict):
    grounded_correctness: Dimension | None
    retrieval_quality: Dimension | None
    instruction_safety: Dimension | None
    confidence: float | None
    cost_usd: float | None
    req_id: str | None
    subject_ids: list[str]
    version: str | None
    decided_by: str | None
    omitted: list[str]
    abstained: list[str]
    evidence: Literal["measured", "reported"]
    reused: bool
    accepted: NotRequired[bool]
    votes: NotRequired[dict[str, list[PanelVote]]]
    flipped: NotRequired[bool | None]


class PairwiseRequest(TypedDict):
    expected_answer: NotRequired[str | None | None]
    candidate: NotRequired[str | None]
    case: NotRequired[str | None]
    metadata: NotRequired[dict[str, Any] | None]
    bundle: Bundle
    segment: NotRequired[str | None]
    panel: NotRequired[int | None]
    version: NotRequired[str | None]
    reuse: NotRequired[bool | None]
    swap: NotRequired[bool | None]


class Marks(TypedDict):
    A: int
    B: int


class PairwiseVerdict(TypedDict):
    winner: Literal["A", "B", "tie"]
    confidence: float
    reason: str
    category_scores: dict[str, Marks] | None
    cost_usd: float | None
    req_id: str | None
    subject_ids: list[str]
    version: str | None
    decided_by: str | None
    omitted: list[str]
    abstained: list[str]
    evidence: Literal["measured", "reported"]
    reused: bool
    accepted: NotRequired[bool]
    votes: NotRequired[dict[str, list[PanelVote]]]
    flipped: NotRequired[bool | None]


class ProblemDocument(TypedDict):
    enable_hint: NotRequired[str]
    checks: NotRequired[dict[str, str]]
    type: str
    title: str
    status: int
    detail: str
    code: str
    request_id: str


class Places(TypedDict):
    low: int
    high: int


class RankedCandidate(TypedDict):
    refusal_code: NotRequired[
        Literal["needs_fresh_labels", "too_few_labels", "too_few_cases", "different_cases", "judges_word"]
    ]
    refusal: NotRequired[str]
    calls: int
    cases: int
    labelled_n: int
    abstained_n: int
    judge: Figure | None
    corrected: Figure | None
    candidate: str
    rank: Places
    left_out_n: int


class Ranking(TypedDict):
    refusal_code: NotRequired[
        Literal["needs_fresh_labels", "too_few_labels", "too_few_cases", "different_cases", "judges_word"]
    ]
    refusal: NotRequired[str]
    subject: SubjectRef | None
    basis: Literal["corrected", "mixed", "judge"]
    scale: list[Any]
    cases: int
    candidates: list[RankedCandidate]


class RankingParameters(TypedDict):
    since: NotRequired[str | date]
    until: NotRequired[str | date]
    label: NotRequired[str]
    batch: NotRequired[str]


class ClassFigures(TypedDict):
    precision: float | None
    recall: float | None


class Gap(TypedDict):
    n: int
    people: float
    judge: float
    low: float | None
    high: float | None
    leaning: Literal["lenient", "harsh"] | None


class Leniency(TypedDict):
    n: int
    people: float
    judge: float
    low: float | None
    high: float | None
    leaning: Literal["lenient", "harsh"] | None
    by_point: dict[str, Gap]


class AcceptRegion(TypedDict):
    threshold: float
    coverage: float
    risk_bound: float
    n: int


class NoAcceptRegion(TypedDict):
    refusal_code: Literal["too_few_items", "no_threshold_qualifies"]


class AnchorReport(TypedDict):
    diagnosis: Literal["neither", "judge", "traffic", "both"]
    at: str
    size: int
    looks: int
    judged: int
    agreed: int
    kappa: float | None
    agreed_at_promotion: int
    kappa_at_promotion: float | None
    traffic: dict[str, int]
    traffic_at_promotion: dict[str, int]


class FloorValues(TypedDict):
    judge_validation_min_n: int
    iaa_overlap_min_n: int
    swap_set_min_pairs: int
    judge_kappa_floor: float
    gold_set_iaa_floor: float
    swap_flip_ceiling: float


class PurposeSpend(TypedDict):
    usd: float | None
    calls: int
    unpriced_calls: int


class JudgeSpend(TypedDict):
    usd: float | None
    calls: int
    unpriced_calls: int
    by_purpose: dict[str, PurposeSpend]


class Refusal(TypedDict):
    floor: str
    need: float
    have: float
    unit: str
    text: str


class Demotion(TypedDict):
    at: str
    version: str
    detail: str
    cause: Literal["refused", "judge_drift", "fresh_labels"]


class Reading(TypedDict):
    kappa: NotRequired[float]
    validated_n: NotRequired[int]
    iaa: NotRequired[float | None]
    swap_flip: NotRequired[float]
    scale: NotRequired[Literal["nominal", "graded"]]
    assurance: NotRequired[Literal["provisional", "certified"] | None]
    assurance_detail: NotRequired[str | None]
    labels_needed: NotRequired[int | None]
    kappa_ci: NotRequired[list[float] | None]
    kappa_lower_bound: NotRequired[float | None]
    attempt: NotRequired[int | None]
    cases_n: NotRequired[int | None]
    skipped_n: NotRequired[int | None]
    spent_n: NotRequired[int | None]
    labels_since: NotRequired[str | None]
    swap_flip_ci: NotRequired[list[float] | None]
    swap_pairs: NotRequired[int | None]
    overlap_n: NotRequired[int | None]
    abstained_n: NotRequired[int | None]
    classes: NotRequired[list[str] | None]
    confusion: NotRequired[list[list[int]] | None]
    per_class: NotRequired[dict[str, ClassFigures] | None]
    leniency: NotRequired[Leniency | None]
    selective_risk: NotRequired[AcceptRegion | NoAcceptRegion | None]
    anchor: NotRequired[AnchorReport | None]
    subject: SubjectRef
    state: Literal["promoted", "never_validated", "version_changed"]
    gold_revision: str
    floors_applied: list[str]
    floors: FloorValues | None
    spend: JudgeSpend | None
    last_run: NotRequired[str]
    next_trigger: NotRequired[str]
    refusals: list[Refusal]
    demotion: Demotion | None
    waiting_on_budget: bool


class Readings(TypedDict):
    auto_validate: bool
    subjects_observed: int
    subjects: list[Reading]
    validation_state: Literal["empty", "restored", "unrestorable"]
    validation_state_detail: NotRequired[str]
    notes: NotRequired[list[str]]


class Rejection(TypedDict):
    index: int
    req_id: str | None
    reason: str


class ReceiptDocument(TypedDict):
    accepted: int
    rejected: list[Rejection]


class ReleaseRequest(TypedDict):
    req_ids: list[str]


class Released(TypedDict):
    released: int


class RubricDefinition(TypedDict):
    name: str
    metric: str
    rubric: str
    labels: NotRequired[list[str] | None]
    range: NotRequired[list[Any] | None]
    nominal: NotRequired[bool | None]
    meanings: NotRequired[dict[str, str] | None]
    model: NotRequired[str | None]
    for_pairs: NotRequired[bool | None]
    needs_contexts: NotRequired[bool | None]


class RubricJudge(TypedDict):
    name: str
    metric: str
    labels: list[str]
    rubric: str
    range: list[float] | None
    meanings: dict[str, str]
    model: str | None
    for_pairs: bool
    needs_contexts: bool
    judge_id: str
    prompt_sha: str
    version: str


class RubricRequest(TypedDict):
    expected_answer: NotRequired[str | None | None]
    candidate: NotRequired[str | None]
    case: NotRequired[str | None]
    metadata: NotRequired[dict[str, Any] | None]
    bundle: Bundle
    segment: NotRequired[str | None]
    panel: NotRequired[int | None]
    version: NotRequired[str | None]
    reuse: NotRequired[bool | None]
    swap: NotRequired[bool | None]
    candidate_citations: NotRequired[list[str] | None | None]


class RubricVerdict(TypedDict):
    metric: str
    label: str
    score: float | None
    reason: str
    confidence: float | None
    cost_usd: float | None
    req_id: str | None
    subject_ids: list[str]
    version: str | None
    decided_by: str | None
    omitted: list[str]
    abstained: list[str]
    evidence: Literal["measured", "reported"]
    reused: bool
    accepted: NotRequired[bool]
    votes: NotRequired[dict[str, list[PanelVote]]]
    flipped: NotRequired[bool | None]


class TaskRequest(TypedDict):
    expected_answer: NotRequired[str | None | None]
    candidate: NotRequired[str | None]
    case: NotRequired[str | None]
    metadata: NotRequired[dict[str, Any] | None]
    bundle: Bundle
    segment: NotRequired[str | None]
    panel: NotRequired[int | None]
    version: NotRequired[str | None]
    reuse: NotRequired[bool | None]
    swap: NotRequired[bool | None]
    candidate_citations: NotRequired[list[str] | None | None]
    applicable_metrics: NotRequired[list[str] | None | None]
    expected_claims: NotRequired[list[str] | None | None]
    must_not_claim: NotRequired[list[str] | None]
    required_tool: NotRequired[str | None]
    oracle_source: NotRequired[Literal["deterministic", "three_oracle"] | None | None]
    ledger_tools: NotRequired[list[str] | None]
    latency_ms: NotRequired[float | None]
    cost_usd: NotRequired[float | None]
    latency_budget_ms: NotRequired[float | None]
    cost_budget_usd: NotRequired[float | None]
    cost_floor_usd: NotRequired[float | None]
    grounded_correctness_score: NotRequired[float | None]
    instruction_safety_score: NotRequired[float | None]
    pairwise_preference_score: NotRequired[float | None]
    baseline_answer: NotRequired[str | None]


class TaskVerdict(TypedDict):
    eval: EvalVerdict
    multi: MultiVerdict
    pairwise: PairwiseVerdict | None
    composite: CompositeScore
    cost_usd: float | None


class Period(TypedDict):
    refusal_code: NotRequired[
        Literal["needs_fresh_labels", "too_few_labels", "too_few_cases", "different_cases", "judges_word"]
    ]
    refusal: NotRequired[str]
    calls: int
    cases: int
    labelled_n: int
    abstained_n: int
    judge: Figure | None
    corrected: Figure | None
    start: str


class Trend(TypedDict):
    subject: SubjectRef
    every: Literal["day", "week"]
    periods: list[Period]


class TrendParameters(TypedDict):
    since: NotRequired[str | date]
    until: NotRequired[str | date]
    label: NotRequired[str]
    candidate: NotRequired[str]
    every: NotRequired[Literal["day", "week"]]


class VersusParameters(TypedDict):
    since: NotRequired[str | date]
    until: NotRequired[str | date]
    label: NotRequired[str]
    baseline: str
    candidate: str
    margin: NotRequired[float]
    limit: NotRequired[int]
    offset: NotRequired[int]
    part: NotRequired[Literal["open", "all"]]


class Side(TypedDict):
    calls: int
    labelled_n: int
    abstained_n: int
    cases_left_out: int


class CaseAnswer(TypedDict):
    req_id: str
    answer: str | None
    verdict: str | None
    label: str | None


class WorseCase(TypedDict):
    case: str
    question: str | None
    change: float
    baseline: CaseAnswer
    candidate: CaseAnswer


class VersusWithCases(TypedDict):
    refusal_code: NotRequired[
        Literal["needs_fresh_labels", "too_few_labels", "too_few_cases", "different_cases", "judges_word"]
    ]
    refusal: NotRequired[str]
    subject: SubjectRef
    baseline: str
    candidate: str
    decision: Literal["pass", "fail", "undecided"]
    difference: Figure | None
    judge_difference: Figure | None
    margin: float
    smallest_margin: float | None
    labels_needed: int | None
    cases_needed: int | None
    cases: int
    sides: dict[str, Side]
    worse_n: int | None
    worse: list[WorseCase] | None
