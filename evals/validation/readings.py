"""The documents of the read routes. Null or absent means unmeasured, and 0 means measured at zero."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

import orjson

from eirel.db import heartbeats
from eirel.runtime.demo_marker import SIMULATED_NOTE, is_simulated
from eirel.values.formats import rfc3339
from eirel.values.problems import NotFound
from evals.models import Standing
from evals.validation import registry
from evals.validation.promotion import Kind, State
from evals.validation.records import Record, read_record, subject_ref, version_of
from judges.models import Subject, SubjectSpend

LOOP_HEARTBEAT = "validation loop"
# The loop counts as stopped once a tick is this late.
LOOP_SLACK = timedelta(seconds=30)
SORT_ORDER = ("judge_id", "metric", "segment", "model", "prompt_sha", "eval_ver")
ALWAYS_PRESENT = (
    "assurance",
    "labels_needed",
    "kappa_ci",
    "kappa_lower_bound",
    "swap_flip_ci",
    "swap_pairs",
    "overlap_n",
    "abstained_n",
    "classes",
    "confusion",
    "per_class",
)
NOTES = [
    "A null or absent figure was not measured. A 0 was measured at zero.",
    "spend adds up only the calls whose price is known; unpriced_calls counts the others.",
]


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


def collection(subject_id: str | None = None) -> dict[str, Any]:
    registry.observe_new_subjects()
    only = {"subject": subject_id} if subject_id else {}
    # Code points sort as UTF-8 bytes do, whatever the database's collation.
    standings = sorted(
        Standing.objects.filter(**only).select_related("subject", "run"),
        key=lambda standing: [getattr(standing.subject, name) for name in SORT_ORDER],
    )
    records = {standing.pk: read_record(standing.run.record) for standing in standings if standing.run}
    damaged = [standing for standing in standings if standing.run and records[standing.pk] is None]
    if unhandled := [standing for standing in damaged if standing.rules]:
        registry.distrust(unhandled)
    spend, trigger = _spend(only), next_trigger()
    document = {
        "auto_validate": trigger is not None,
        "subjects_observed": len(standings),
        "subjects": [_reading(each, records.get(each.pk), spend.get(each.pk), trigger) for each in standings],
        "validation_state": "unrestorable" if damaged else "restored" if records else "empty",
    }
    if damaged:
        names = ", ".join(standing.pk for standing in damaged[:200])
        document["validation_state_detail"] = f"The standing record of these subjects cannot be read: {names}."
    return document | {"notes": [SIMULATED_NOTE, *NOTES] if is_simulated() else NOTES}


def reading_of(subject: Subject) -> dict[str, Any]:
    return collection(subject.id)["subjects"][0]


def _reading(standing: Standing, record: Record | None, spend: Any, trigger: str | None) -> dict[str, Any]:
    state = State.NEVER_VALIDATED.value if standing.run and record is None else standing.state
    record = record or {}

    def if_present(*keys: str) -> dict[str, Any]:
        return {key: record[key] for key in keys if key in record}

    return {
        "subject": subject_ref(standing.subject),
        "state": state,
        **if_present("kappa", "validated_n"),
        "iaa": record.get("iaa"),
        **if_present("swap_flip"),
        "gold_revision": record.get("gold_revision", ""),
        "floors_applied": record.get("floors_applied", []),
        "floors": record.get("floors"),
        "spend": spend,
        "selective_risk": record.get("selective_risk"),
        "anchor": orjson.loads(standing.anchor or "null"),
        **({"last_run": record["at"]} if record else {}),
        **({"next_trigger": trigger} if trigger else {}),
        **{key: record.get(key) for key in ALWAYS_PRESENT},
        "refusals": record.get("refusals", []),
        "waiting_on_budget": standing.waits_on_budget,
    }


def _spend(only: dict[str, str]) -> dict[str, dict[str, Any]]:
    purposes: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    totals = SubjectSpend.objects.filter(**only, calls__gt=0).order_by("purpose")
    for subject, purpose, usd, calls, unpriced in totals.values_list(
        "subject", "purpose", "usd", "calls", "unpriced_calls"
    ):
        known_usd = round(usd, 12) if calls > unpriced else None
        purposes[subject][purpose] = {"usd": known_usd, "calls": calls, "unpriced_calls": unpriced}
    return {
        subject: {
            **{
                key: round(sum(part[key] or 0 for part in parts.values()), 12)
                for key in ("usd", "calls", "unpriced_calls")
            },
            "by_purpose": parts,
        }
        for subject, parts in purposes.items()
        if any(part["usd"] is not None for part in parts.values())
    }


def history(subject: Subject) -> dict[str, Any]:
    registry.observe_new_subjects()
    version, events = version_of(subject), list(subject.events.order_by("id"))
    records = map(read_record, subject.runs.order_by("-id").values_list("record", flat=True))
    return {
        "subject": subject_ref(subject),
        "timeline": [
            {"at": rfc3339(event.at), "kind": event.kind, "version": version, "detail": event.detail}
            for event in events
        ],
        "records": [record for record in records if record],
        "demotions": [
            {"at": rfc3339(event.at), "version": version, "cause": event.cause, "detail": event.detail}
            for event in events
            if event.kind == Kind.DEMOTED
        ],
    }
