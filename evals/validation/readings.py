"""Each subject's reading. Null or absent means unmeasured, and 0 means measured at zero."""

from collections import defaultdict
from datetime import timedelta
from typing import Literal, NotRequired, cast

import orjson
from django.db.models import Max

from eirel.db import heartbeats
from eirel.runtime.demo_marker import SIMULATED_NOTE, is_simulated
from eirel.values.documents import Document, Timestamp
from eirel.values.formats import rfc3339
from eirel.values.problems import NotFound
from evals.models import Event, Standing
from evals.validation import registry
from evals.validation.history import Demotion, demotion_of
from evals.validation.promotion import Kind, State
from evals.validation.records import (
    Figures,
    FloorValues,
    Refusal,
    RunRecord,
    ScaleKind,
    SubjectRef,
    read_record,
    subject_ref,
    those_present,
    without_figures,
)
from judges.definitions.declarations import all_scales
from judges.models import Subject, SubjectSpend

LOOP_HEARTBEAT = "validation loop"
# The loop counts as stopped once a tick is this late.
LOOP_SLACK = timedelta(seconds=30)
SORT_ORDER = ("judge_id", "metric", "segment", "model", "prompt_sha", "eval_ver")
# Every other figure is null where it was not measured.
MAY_BE_ABSENT = {"kappa", "validated_n", "swap_flip"}
NOTES = [
    "A null or absent figure was not measured. A 0 was measured at zero.",
    "spend adds up only the calls whose price is known; unpriced_calls counts the others.",
]
BLIND_NOTE = "You label items, so measured figures are withheld from you: watching one move would reveal a verdict."


class PurposeSpend(Document):
    usd: float | None
    """What the priced calls cost."""
    calls: int
    unpriced_calls: int


class JudgeSpend(PurposeSpend):
    by_purpose: dict[str, PurposeSpend]


class Reading(Figures):
    """A subject's standing. Null or absent means unmeasured, and 0 means measured at zero."""

    subject: SubjectRef
    state: State
    gold_revision: str
    """A digest of the admitted labels."""
    floors_applied: list[str]
    floors: FloorValues | None
    spend: JudgeSpend | None
    last_run: NotRequired[Timestamp]
    next_trigger: NotRequired[Timestamp]
    """When the validation loop next looks. Absent unless it is running."""
    refusals: list[Refusal]
    demotion: Demotion | None
    """Why it lost its promotion, until it wins it back."""
    waiting_on_budget: bool
    """Its background calls wait for tomorrow's budget."""


class Readings(Document):
    auto_validate: bool
    """Whether the validation loop is really running."""
    subjects_observed: int
    subjects: list[Reading]
    validation_state: Literal["empty", "restored", "unrestorable"]
    validation_state_detail: NotRequired[str]
    """With `unrestorable`: the subjects whose record cannot be read."""
    notes: NotRequired[list[str]]


def find_subject(subject_id: str) -> Subject:
    if subject := Subject.objects.select_related("membership__pool").filter(id=subject_id).first():
        return subject
    raise NotFound(
        f"evals/judges: no judge subject with id {subject_id[:64]} has been observed on this deployment. "
        "Read the id from `subjects[].subject.id` on GET /tt/api/v1/evals/judges."
    )


def next_trigger() -> str | None:
    """None unless the loop is really ticking."""
    alive = heartbeats.alive()
    return (
        rfc3339(alive[LOOP_HEARTBEAT].until - LOOP_SLACK)
        if {LOOP_HEARTBEAT, heartbeats.WORKER} <= alive.keys()
        else None
    )


def collection(subject_id: str | None = None, *, is_blind: bool = False) -> Readings:
    only = {"subject": subject_id} if subject_id else {}
    standings = _standings(subject_id)
    records = {standing.pk: read_record(standing.run.record) for standing in standings if standing.run}
    damaged = [subject for subject, record in records.items() if record is None]
    spend, trigger, scales = _spend(only), next_trigger(), all_scales()
    demotions = {} if is_blind else _demotions(only)
    readings = []
    for standing in standings:
        record, is_graded = records.get(standing.pk), scales[standing.subject.metric].is_graded
        if is_blind:
            standing.anchor, record = "", record and without_figures(record)
        reading = _reading(standing, record, "graded" if is_graded else "nominal", trigger)
        reading["spend"], reading["demotion"] = spend.get(standing.pk), demotions.get(standing.pk)
        readings.append(reading)
    document: Readings = {
        "auto_validate": trigger is not None,
        "subjects_observed": len(standings),
        "subjects": readings,
        "validation_state": "unrestorable" if damaged else "restored" if records else "empty",
    }
    if damaged:
        names = ", ".join(damaged[:200])
        document["validation_state_detail"] = f"The standing record of these subjects cannot be read: {names}."
    document["notes"] = [SIMULATED_NOTE] * is_simulated() + [BLIND_NOTE] * is_blind + NOTES
    return document


def reading_of(subject: Subject) -> Reading:
    return collection(subject.id)["subjects"][0]


def _standings(subject_id: str | None) -> list[Standing]:
    subjects = Subject.objects.filter(id=subject_id) if subject_id else Subject.objects.all()
    standings, unseen = [], []
    for subject in subjects.select_related("standing__run"):
        if hasattr(subject, "standing"):
            standings.append(subject.standing)
        else:
            unseen.append(subject)
    standings += registry.first_standings(unseen)[0] if unseen else []
    # Code points sort as UTF-8 bytes do, whatever the database's collation.
    return sorted(standings, key=lambda standing: [getattr(standing.subject, name) for name in SORT_ORDER])


def _reading(standing: Standing, record: RunRecord | None, scale: ScaleKind, trigger: str | None) -> Reading:
    """The keys that every client knows come first, in their fixed order."""
    figures: Figures = record or {}
    reading = {
        "subject": subject_ref(standing.subject),
        "state": State.NEVER_VALIDATED.value if standing.run and record is None else standing.state,
        **those_present(figures, "kappa", "validated_n"),
        "iaa": figures.get("iaa"),
        **those_present(figures, "swap_flip"),
        "gold_revision": figures.get("gold_revision", ""),
        "floors_applied": figures.get("floors_applied", []),
        "floors": figures.get("floors"),
        **dict.fromkeys(["spend", "selective_risk", "anchor"]),
        **({"last_run": record["at"]} if record else {}),
        **({"next_trigger": trigger} if trigger else {}),
        **{key: figures.get(key) for key in Figures.__annotations__ if key not in MAY_BE_ABSENT},
        "refusals": figures.get("refusals", []),
        "waiting_on_budget": standing.waits_on_budget,
    }
    # A κ keeps the scale that it was measured on, though the metric may have been redeclared since.
    reading["scale"] = figures.get("scale", "nominal" if "kappa" in figures else scale)
    reading["anchor"] = orjson.loads(standing.anchor or "null")
    return cast(Reading, reading)


def _demotions(only: dict[str, str]) -> dict[str, Demotion]:
    standing = Event.objects.filter(**only, kind=Kind.DEMOTED).exclude(subject__standing__state=State.PROMOTED)
    latest = standing.values("subject").annotate(latest=Max("id")).values("latest")
    return {
        event.subject_id: demotion_of(event) for event in Event.objects.filter(id__in=latest).select_related("subject")
    }


def _spend(only: dict[str, str]) -> dict[str, JudgeSpend]:
    purposes: dict[str, dict[str, PurposeSpend]] = defaultdict(dict)
    totals = SubjectSpend.objects.filter(**only, calls__gt=0).order_by("purpose")
    for subject, purpose, usd, calls, unpriced in totals.values_list(
        "subject", "purpose", "usd", "calls", "unpriced_calls"
    ):
        known_usd = round(usd, 12) if calls > unpriced else None
        purposes[subject][purpose] = {"usd": known_usd, "calls": calls, "unpriced_calls": unpriced}
    return {
        subject: {
            "usd": round(sum(part["usd"] or 0 for part in parts.values()), 12),
            "calls": sum(part["calls"] for part in parts.values()),
            "unpriced_calls": sum(part["unpriced_calls"] for part in parts.values()),
            "by_purpose": parts,
        }
        for subject, parts in purposes.items()
        if any(part["usd"] is not None for part in parts.values())
    }
