"""Which version of a judge this configuration runs."""

from functools import lru_cache

import orjson
from django.conf import settings

from judges import embedded
from judges.definitions.kinds import JudgeKind
from judges.definitions.subjects import SubjectKey, framed_digest, subject_at

EMBEDDED_MODEL = "local-rubric-judge"
# Raise it only when a change outside the prompts changes verdicts: it ends every promotion.
METHOD_VERSION = "judge-v1"
MAX_PANEL = 5


def is_embedded(model: str) -> bool:
    return model == EMBEDDED_MODEL and not settings.JUDGE_BASE_URL


def voters(panel: int) -> tuple[str, ...]:
    """The model behind each vote."""
    models = settings.JUDGE_PANEL_MODELS if panel > 1 and settings.JUDGE_PANEL_MODELS else [settings.JUDGE_MODEL]
    return tuple(models[vote % len(models)] for vote in range(panel))


def subject_key(role: JudgeKind, models: tuple[str, ...], metric: str, segment: str) -> SubjectKey:
    # A panel of several models is a judge in its own right: its majority is what decides rewards.
    model = models[0] if len(set(models)) == 1 else f"panel:{'+'.join(models)}"
    if is_embedded(model):
        return subject_at(role.judge_id, model, "embedded", f"embedded-{embedded.VERSION}", metric, segment)
    tuning = [settings.JUDGE_MAX_TOKENS, settings.JUDGE_BUDGET_TOKENS, settings.JUDGE_EXTRA_BODY]
    eval_ver = _eval_ver(orjson.dumps(tuning, option=orjson.OPT_SORT_KEYS))
    return subject_at(role.judge_id, model, role.prompt_sha, eval_ver, metric, segment)


@lru_cache(maxsize=8)
def _eval_ver(tuning: bytes) -> str:
    return f"{METHOD_VERSION}+cfg{framed_digest(tuning.decode())[:7]}"
