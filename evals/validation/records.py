"""The stored form of a run."""

from typing import Any

import orjson

from judges.models import Subject

Record = dict[str, Any]

REQUIRED = {"at": str, "promoted": bool, "floors": dict, "floors_applied": list, "gold_revision": str}


def version_of(subject: Subject) -> str:
    return f"model={subject.model}\x1fprompt={subject.prompt_sha}\x1fver={subject.eval_ver}"


def subject_ref(subject: Subject) -> dict[str, str]:
    names = ("id", "judge_id", "model", "prompt_sha", "eval_ver", "metric", "segment")
    return {name: getattr(subject, name) for name in names}


def read_record(text: str) -> Record | None:
    """None if it has been damaged."""
    try:
        record = orjson.loads(text)
    except ValueError:
        return None
    is_whole = isinstance(record, dict) and all(isinstance(record.get(key), kind) for key, kind in REQUIRED.items())
    return record if is_whole else None
