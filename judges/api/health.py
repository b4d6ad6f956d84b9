"""Whether this process is up, and whether it can do its job."""

import asyncio

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse

from eirel.db import heartbeats
from eirel.runtime.event_loop import in_database_thread
from eirel.values.problems import Problem
from eirel.web.views import LoopView, json_response
from judges.definitions.versions import is_embedded
from judges.grading import live

RUBRIC_VERSION = "eval_judge_v1"
DATABASE_SECONDS = 2


class HealthView(LoopView):
    scopes = ()

    async def get(self, request: HttpRequest) -> HttpResponse:
        return json_response({"status": "ok", "judge_model": settings.JUDGE_MODEL, "rubric_version": RUBRIC_VERSION})


class ReadyView(LoopView):
    scopes = ()

    async def get(self, request: HttpRequest) -> HttpResponse:
        checks = dict.fromkeys(["database", "worker", "provider"], "ok")
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                if heartbeats.WORKER not in await in_database_thread(heartbeats.alive):
                    checks["worker"] = "No heartbeat: a Celery worker and beat must both run."
        except (Error, TimeoutError):
            checks["database"] = "The database does not answer."
            checks["worker"] = "Unknown without the database."
        if live.is_ledger_stalled():
            checks["database"] = "Verdicts cannot be written to the database."
        if not settings.JUDGE_BASE_URL and not is_embedded(settings.JUDGE_MODEL):
            checks["provider"] = "EIREL_EVAL_JUDGE_BASE_URL is not set."
        if faults := [fault for fault in checks.values() if fault != "ok"]:
            raise Problem(503, "not_ready", " ".join(faults), checks=checks)
        return json_response({"status": "ok", "checks": checks})
