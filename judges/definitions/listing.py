"""Versions as the API and the command line show them."""

from typing import Any

from eirel.values.documents import Document, Timestamp
from eirel.values.formats import rfc3339
from judges.definitions.catalogue import Listed
from judges.definitions.choices import all_versions, versions_in_use
from judges.definitions.versions import JudgeVersion


class VersionDocument(Document):
    id: str
    judge_id: str
    model: str
    prompt: str
    """Its full text, examples included. Empty for the embedded judge, and for one known only by its verdicts."""
    in_use: bool
    endpoint: str | None
    """The provider's host."""
    panel: int
    """How many votes it takes."""
    parameters: dict[str, Any]
    """The rest of what decides its verdicts: token limits, the extra body, score maps and a cascade."""
    prompt_sha: str
    eval_ver: str
    """With `judge_id`, `model` and `prompt_sha`, this names the version in its subjects."""
    parent: str | None
    author: str | None
    created_at: Timestamp | None
    """Null until it is first used."""
    warning: str | None
    """What to know before you put it into use. Only a cascade has one."""


class VersionList(Document):
    versions: list[VersionDocument]


def parameters_of(version: JudgeVersion) -> dict[str, Any]:
    cascade = version.cascade
    parameters = {
        "max_tokens": version.max_tokens,
        "budget_tokens": version.budget_tokens,
        "extra_body": version.extra_body,
        "examples": [example.req_id for example in version.examples],
        "score_maps": [vars(each) for each in version.score_maps],
        "cascade": cascade
        and {
            "first": cascade.first.model,
            **{name: getattr(cascade, name) for name in ("threshold", "tolerance", "audit_share", "segments")},
        },
    }
    return {name: value for name, value in parameters.items() if value}


def describe_version(listed: Listed, in_use: bool) -> VersionDocument:
    version = listed.version
    return {
        "id": version.id,
        "judge_id": version.judge_id,
        "model": version.model,
        "prompt": version.full_prompt,
        "in_use": in_use,
        "endpoint": version.endpoint or None,
        "panel": len(version.models),
        "parameters": parameters_of(version),
        "prompt_sha": version.prompt_sha,
        "eval_ver": version.eval_ver,
        "parent": listed.parent,
        "author": listed.author or None,
        "created_at": rfc3339(listed.created_at) if listed.created_at else None,
        "warning": version.warning,
    }


def list_versions() -> VersionList:
    used = {version.id for version in versions_in_use().values()}
    return {"versions": [describe_version(each, each.version.id in used) for each in all_versions()]}


def describe_in_use(version: JudgeVersion) -> VersionDocument:
    return describe_version(next(each for each in all_versions() if each.version.id == version.id), in_use=True)
