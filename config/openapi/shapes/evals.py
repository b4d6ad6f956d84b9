from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from config.openapi.shapes.common import ABSENT, Shape
from eirel.values.inputs import Amount, Share
from evals.validation.promotion import Kind, State

Interval = Annotated[list[float], Field(min_length=2, max_length=2, description="`[low, high]`, at 95%.")]


class Subject(Shape):
    """One version of one judge, on one metric and segment. Trust never extends beyond it."""

    id: str
    judge_id: str
    model: str
    prompt_sha: str
    eval_ver: str
    metric: str
    segment: str


class Floors(Shape):
    judge_validation_min_n: int
    iaa_overlap_min_n: int
    swap_set_min_pairs: int
    judge_kappa_floor: float
    gold_set_iaa_floor: float
    swap_flip_ceiling: float


class Refusal(Shape):
    floor: str
    """Empty if it is about the evidence's shape. `need` and `have` are then 0."""
    need: float
    have: float
    unit: str
    text: str
    """What to do next."""


class Calls(Shape):
    usd: Amount | None
    """What the priced calls cost."""
    calls: int
    unpriced_calls: int


class Spend(Calls):
    by_purpose: dict[str, Calls]


class AcceptRegion(Shape):
    """With 90% confidence, at most `risk_bound` of the verdicts at or above `threshold` disagree with people."""

    threshold: Share
    coverage: Share
    risk_bound: Share
    n: int


class NoAcceptRegion(Shape):
    refusal_code: Literal["too_few_items", "no_threshold_qualifies"]


class Anchor(Shape):
    """The latest re-judging of a fixed set of gold items."""

    diagnosis: Literal["neither", "judge", "traffic", "both"]
    """Which has drifted since the promotion."""
    at: datetime
    size: int
    looks: int
    judged: int
    agreed: int
    kappa: float | None
    agreed_at_promotion: int
    kappa_at_promotion: float | None
    traffic: dict[str, int]
    traffic_at_promotion: dict[str, int]


class ClassFigures(Shape):
    precision: Share | None
    recall: Share | None


class Figures(Shape):
    """What a run measured."""

    kappa: float = ABSENT
    """Cohen's κ between the judge's class and the gold class."""
    validated_n: int = ABSENT
    """The items that κ was measured on."""
    iaa: float | None
    """Krippendorff's α among the annotators."""
    swap_flip: Share = ABSENT
    """The share of pairs whose verdict changes with the order."""
    gold_revision: str
    """A digest of the admitted labels."""
    floors_applied: list[str]
    floors: Floors | None
    refusals: list[Refusal] = ABSENT
    assurance: Literal["provisional", "certified"] | None = ABSENT
    """A promotion is `certified` once `kappa_lower_bound` clears the floor."""
    labels_needed: int | None = ABSENT
    """An estimate of the further labels that would certify it."""
    kappa_ci: Interval | None = ABSENT
    kappa_lower_bound: float | None = ABSENT
    """It stays valid however often the subject is validated."""
    swap_flip_ci: Interval | None = ABSENT
    swap_pairs: int | None = ABSENT
    overlap_n: int | None = ABSENT
    """The items that two or more people labelled."""
    abstained_n: int | None = ABSENT
    classes: list[str] | None = ABSENT
    confusion: list[list[int]] | None = ABSENT
    """Rows are people's classes and columns the judge's, in the order of `classes`."""
    per_class: dict[str, ClassFigures] | None = ABSENT
    selective_risk: AcceptRegion | NoAcceptRegion | None = ABSENT
    anchor: Anchor | None = ABSENT


class Reading(Figures):
    """A subject's standing. Null or absent means unmeasured, and 0 means measured at zero."""

    subject: Subject
    state: State
    spend: Spend | None
    last_run: datetime = ABSENT
    next_trigger: datetime = ABSENT
    """When the validation loop next looks. Absent unless it is running."""
    waiting_on_budget: bool
    """Its background calls wait for tomorrow's budget."""


class Readings(Shape):
    auto_validate: bool
    """Whether the validation loop is really running."""
    subjects_observed: int
    subjects: list[Reading]
    validation_state: Literal["empty", "restored", "unrestorable"]
    validation_state_detail: str = ABSENT
    """With `unrestorable`: the subjects whose record cannot be read."""
    notes: list[str]


class Record(Figures):
    """One run of the gate."""

    at: datetime
    version: str
    promoted: bool


class Dated(Shape):
    at: datetime
    version: str
    detail: str


class TimelineEntry(Dated):
    kind: Kind


class Demotion(Dated):
    cause: Literal["refused", "judge_drift"]


class History(Shape):
    subject: Subject
    timeline: list[TimelineEntry]
    """Oldest first."""
    records: list[Record]
    """Newest first."""
    demotions: list[Demotion]


class ShareEstimate(Shape):
    value: Share
    low: Share
    high: Share


class ClassShares(Shape):
    judge: ShareEstimate | None
    """By the judge alone."""
    human: ShareEstimate | None
    """By people alone."""
    corrected: ShareEstimate | None
    """The judge's share, corrected for the bias that the labels show."""


class Estimate(Shape):
    subject: Subject
    labelled_n: int
    unlabelled_n: int
    classes: dict[str, ClassShares]


class Disagreement(Shape):
    req_id: str
    gold: str
    judge: str
    """The class that `judge_label` falls in."""
    judge_label: str
    confidence: Share | None
    labels: dict[str, str]
    """Each annotator's label."""
    content: dict[str, Any] | None
    """The judged text. Null if it was not captured."""


class Disagreements(Shape):
    subject: Subject
    total: int
    next_offset: int | None
    items: list[Disagreement]
    """The judge's most confident mistakes first."""
