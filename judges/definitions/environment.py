"""The versions that the environment's variables describe. Nothing else in grading reads those settings."""

from urllib.parse import urlsplit

import orjson
from django.conf import settings

from judges.definitions.kinds import JudgeKind, RubricKind
from judges.definitions.subjects import framed_digest
from judges.definitions.versions import EMBEDDED_METHOD, EMBEDDED_MODEL, MODEL_METHOD, JudgeVersion


def endpoint() -> str:
    """Only the host and port: the rest of an address can hold a key."""
    return urlsplit(settings.JUDGE_BASE_URL).netloc.rpartition("@")[2].lower()


def environment_digest() -> str:
    described = [settings.JUDGE_MODEL, settings.JUDGE_MAX_TOKENS, settings.JUDGE_BUDGET_TOKENS]
    described += [endpoint(), settings.JUDGE_EXTRA_BODY]
    return framed_digest(orjson.dumps(described, option=orjson.OPT_SORT_KEYS).decode())[:16]


def is_embedded(model: str) -> bool:
    return model == EMBEDDED_MODEL and not settings.JUDGE_BASE_URL


def configured(kind: JudgeKind, model: str = "") -> JudgeVersion:
    """One vote of `model`, or else of the environment's."""
    model, terms = model or settings.JUDGE_MODEL, kind.terms if isinstance(kind, RubricKind) else None
    if is_embedded(model):
        return JudgeVersion(kind.judge_id, (model,), EMBEDDED_METHOD, prompt=kind.prompt if terms else "", rubric=terms)
    return JudgeVersion(
        kind.judge_id,
        (model,),
        MODEL_METHOD,
        endpoint(),
        kind.prompt,
        kind.schema,
        settings.JUDGE_MAX_TOKENS,
        settings.JUDGE_BUDGET_TOKENS,
        settings.JUDGE_EXTRA_BODY,
        terms,
    )


def with_panel(version: JudgeVersion, size: int) -> JudgeVersion:
    """The embedded judge would only repeat its vote."""
    if size == len(version.models) or version.is_embedded or version.is_outside:
        return version
    has_line_up = size > 1 and version.models == (settings.JUDGE_MODEL,) and settings.JUDGE_PANEL_MODELS
    models = settings.JUDGE_PANEL_MODELS if has_line_up else version.models
    return version.changed(models=tuple(models[vote % len(models)] for vote in range(size)))
