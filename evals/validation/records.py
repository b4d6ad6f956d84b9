"""The stored form of a run, which the read routes serve."""

from datetime import datetime
from typing import Annotated, Literal, NotRequired, cast

import orjson
from django.conf import settings
from pydantic import Field

from annotation.floors import FLOOR_NAMES
from eirel.values.documents import Document, Timestamp
from eirel.values.formats import rfc3339
from evals.stats.drift import Diagnosis
from evals.stats.leniency import Leniency
from evals.stats.risk import AcceptRegion, NoAcceptRegion
from judges.models import Subject

Interval = Annotated[list[float], Field(min_length=2, max_length=2, description="`[low, high]`, at 95%.")]
ScaleKind = Literal["nominal", "graded"]

REQUIRED = {"at": str, "promoted": bool, "floors": dict, "floors_applied": list, "gold_revision": str}


class SubjectRef(Document):
    """One version of one judge, on one metric and segment. Trust never extends beyond it."""

    id: str
    judge_id: str
    model: str
    prompt_sha: str
    eval_ver: str
    metric: str
    segment: str


class FloorValues(Document):
    judge_validation_min_n: int
    iaa_overlap_min_n: int
    swap_set_min_pairs: int
    judge_kappa_floor: float
    gold_set_iaa_floor: float
    swap_flip_ceiling: float


class Refusal(Document):
    floor: str
    """Empty if it is about the evidence's shape. `need` and `have` are then 0."""
    need: float
    have: float
    unit: str
    text: str
    """What is wrong, and what to do next."""


class AnchorReport(Document):
    """The latest re-judging of a fixed set of gold items."""

    diagnosis: Diagnosis
    """Which has drifted since the promotion."""
    at: Timestamp
    size: int
    looks: int
    judged: int
    agreed: int
    kappa: float | None
    agreed_at_promotion: int
    kappa_at_promotion: float | None
    traffic: dict[str, int]
    traffic_at_promotion: dict[str, int]


class ClassFigures(Document):
    precision: float | None
    recall: float | None


class Figures(Document, total=False):
    """What a run measured."""

    kappa: float
    """The judge's agreement with people: Cohen's κ, or the quadratic-weighted κ on a graded scale."""
    validated_n: int
    """The items that κ was measured on."""
    iaa: float | None
    """Krippendorff's α among the annotators: nominal, or interval on a graded scale."""
    swap_flip: float
    """The share of pairs whose verdict changes with the order."""
    scale: ScaleKind
    assurance: Literal["provisional", "certified"] | None
    """A promotion is `certified` once `kappa_lower_bound` clears the floor."""
    assurance_detail: str | None
    """What holds a provisional promotion back, or what traffic a certified one does not cover."""
    labels_needed: int | None
    """An estimate of the further labels that would certify it."""
    kappa_ci: Interval | None
    kappa_lower_bound: float | None
    """It allows for cases, skipped items, the versions tried before, and any number of runs."""
    attempt: int | None
    """This version's place among those that were measured on this metric and segment, from 1."""
    cases_n: int | None
    """The cases that the `validated_n` items come from."""
    skipped_n: int | None
    """Items that were picked at random and skipped or passed over, and still have no label."""
    spent_n: int | None
    """Labelled items that are left out, as they may have shaped this version."""
    labels_since: Timestamp | None
    """The judge has got worse on newer traffic, so only items from this time on count."""
    swap_flip_ci: Interval | None
    swap_pairs: int | None
    overlap_n: int | None
    """The items that two or more people labelled."""
    abstained_n: int | None
    classes: list[str] | None
    """On a graded scale these are its points, and a number counts under the nearest."""
    confusion: list[list[int]] | None
    """Rows are people's classes and columns the judge's, in the order of `classes`."""
    per_class: dict[str, ClassFigures] | None
    leniency: Leniency | None
    selective_risk: AcceptRegion | NoAcceptRegion | None
    anchor: AnchorReport | None


class RunRecord(Figures):
    """One run of the gate."""

    at: Timestamp
    version: str
    promoted: bool
    floors_applied: list[str]
    floors: FloorValues
    gold_revision: str
    """A digest of the admitted labels."""
    refusals: NotRequired[list[Refusal]]


def version_of(subject: Subject) -> str:
    return f"model={subject.model}\x1fprompt={subject.prompt_sha}\x1fver={subject.eval_ver}"


def subject_ref(subject: Subject) -> SubjectRef:
    return cast(SubjectRef, {name: getattr(subject, name) for name in SubjectRef.__annotations__})


def refusal(text: str, floor: str = "", need: float = 0, have: float = 0, unit: str = "") -> Refusal:
    """With no floor, it is about the evidence's shape."""
    return {"floor": floor, "need": need, "have": have, "unit": unit, "text": text}


def new_record(
    subject: Subject, at: datetime, gold_revision: str, refusals: list[Refusal], figures: Figures
) -> RunRecord:
    """The keys that every record has come first, in their fixed order."""
    record = {
        "at": rfc3339(at),
        "version": version_of(subject),
        "promoted": not refusals,
        **those_present(figures, "kappa", "validated_n"),
        "iaa": figures.get("iaa"),
        **those_present(figures, "swap_flip"),
        "floors_applied": FLOOR_NAMES,
        "floors": vars(settings.FLOORS),
        "gold_revision": gold_revision,
        **({"refusals": refusals} if refusals else {}),
        **figures,
    }
    return cast(RunRecord, record)


def those_present(figures: Figures, *keys: str) -> dict[str, object]:
    return {key: figures.get(key) for key in keys if key in figures}


def read_record(text: str) -> RunRecord | None:
    """None if it has been damaged."""
    try:
        record = orjson.loads(text)
    except ValueError:
        return None
    is_whole = isinstance(record, dict) and all(isinstance(record.get(key), kind) for key, kind in REQUIRED.items())
    return record if is_whole else None


def without_figures(record: RunRecord) -> RunRecord:
    """For those who label. Any figure that moves with one of their labels would tell them the judge's verdict."""
    shown = ("at", "version", "promoted", "iaa", "floors_applied", "floors", "gold_revision")
    return cast(RunRecord, {key: record.get(key) for key in shown} | {"iaa": None})
