"""Whether this process is up, and whether it can do its job."""

import asyncio
from typing import Literal

from django.conf import settings
from django.db import Error
from django.http import HttpRequest

from eirel.db import heartbeats
from eirel.runtime.event_loop import in_database_thread
from eirel.values.documents import Document
from eirel.values.problems import Problem
from eirel.web.operations import Json, Operation
from eirel.web.views import LoopView
from judges.definitions.environment import is_embedded
from judges.grading import live
from judges.grading.current import current_judge

RUBRIC_VERSION = "eval_judge_v1"
DATABASE_SECONDS = 2


class Health(Document):
    status: Literal["ok"]
    judge_model: str
    rubric_version: str


class Readiness(Document):
    status: Literal["ok"]
    checks: dict[str, str]
    """For `database`, `worker` and `provider`: `ok`, or what is wrong."""


class HealthView(LoopView):
    scopes = ()

    @Operation("Health", "read_health", "Check that the process is up")
    async def get(self, request: HttpRequest) -> Json[Health]:
        """It needs no database."""
        model = (await current_judge("eval")).version.model
        return Json({"status": "ok", "judge_model": model, "rubric_version": RUBRIC_VERSION})


class ReadyView(LoopView):
    scopes = ()

    @Operation("Health", "read_readiness", "Check that the service can do its job", problems=("not_ready",))
    async def get(self, request: HttpRequest) -> Json[Readiness]:
        """It checks the database, the worker's heartbeat and the provider's settings."""
        checks = dict.fromkeys(["database", "worker", "provider"], "ok")
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                if heartbeats.WORKER not in await in_database_thread(heartbeats.alive):
                    checks["worker"] = "No heartbeat: a Celery worker and beat must both run."
        except (Error, TimeoutError):
            checks["database"] = "The database does not answer."
            checks["worker"] = "Unknown without the database."
        if live.writer.is_stalled or live.writer.spooled:
            checks["database"] = "Verdicts are waiting for the database to take them."
        if not settings.JUDGE_BASE_URL and not is_embedded(settings.JUDGE_MODEL):
            checks["provider"] = "EIREL_EVAL_JUDGE_BASE_URL is not set."
        if faults := [fault for fault in checks.values() if fault != "ok"]:
            raise Problem(503, "not_ready", " ".join(faults), checks=checks)
        return Json({"status": "ok", "checks": checks})
