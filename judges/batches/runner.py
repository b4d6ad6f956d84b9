"""Judges the items of every active batch, in a Celery worker."""

import asyncio
import logging
import secrets
import threading
import time

import orjson
from django.db import Error

from eirel.db.sql import first_line
from eirel.runtime.event_loop import in_database_thread
from eirel.runtime.wakeups import shutting_down
from eirel.values.problems import Problem
from eirel.web.errors import as_problem
from judges.batches import store
from judges.batches.spooled import writer
from judges.grading.background import pausing_failure
from judges.grading.calls import Judge, JudgeCall, find_judge
from judges.grading.dispatch import POLL_SECONDS, drive
from judges.models import Purpose
from judges.provider.asking import TimeLimit

logger = logging.getLogger(__name__)

RENEW_SECONDS = store.LEASE.total_seconds() / 4

Work = tuple[store.Leased, JudgeCall | Problem, threading.Event]


class Runner:
    def __init__(self) -> None:
        self.worker = secrets.token_hex(16)
        self.held: set[int] = set()
        # Set to stop a batch's items before their next attempt.
        self.stops: dict[str, threading.Event] = {}

    async def run(self) -> None:
        keeper = asyncio.create_task(self.keep_leases())
        try:
            await drive(self.take, self.handle)
        finally:
            keeper.cancel()

    def take(self, count: int) -> list[Work]:
        # An item whose result is still on disk would be paid for twice.
        if shutting_down.is_set() or writer.is_replaying:
            return []
        try:
            leased = store.lease(self.worker, count)
            judges = {batch_id: self.judge_of(item) for batch_id, item in {i.batch_id: i for i in leased}.items()}
            work = [(item, self.call_of(item, judges[item.batch_id]), self.stop_of(item)) for item in leased]
        except Error as error:
            logger.warning("Could not lease batch items. %s", first_line(error))
            return []
        self.held.update(item.pk for item in leased)
        return work

    def judge_of(self, item: store.Leased) -> Judge | Problem:
        try:
            judge = find_judge(item.role, *item.versions)
        except Problem as problem:
            return problem
        if not item.versions:
            store.keep_versions(item.batch_id, judge.version_ids)
        return judge

    def call_of(self, item: store.Leased, judge: Judge | Problem) -> JudgeCall | Problem:
        try:
            return judge if isinstance(judge, Problem) else judge.call(orjson.loads(item.request), Purpose.BATCH)
        except Error:
            raise
        except Exception as error:
            return as_problem(error)

    def stop_of(self, item: store.Leased) -> threading.Event:
        if item.is_probe:
            return shutting_down
        if item.batch_id not in self.stops or self.stops[item.batch_id].is_set():
            self.stops[item.batch_id] = threading.Event()
        return self.stops[item.batch_id]

    async def handle(self, work: Work) -> None:
        item, call, stop = work
        finished = store.Finished(item, call, [])
        try:
            if isinstance(call, JudgeCall):
                finished.gradings = await call.grade(TimeLimit(stop=stop))
        except Exception as error:
            # Left pending, an item that breaks us would be paid for again and again.
            finished.call = as_problem(error)
        if pausing_failure(finished.gradings) and not item.is_probe:
            stop.set()
        await writer.submit(finished)
        self.held.discard(item.pk)

    async def keep_leases(self) -> None:
        """Also notices batches that were cancelled or paused elsewhere."""
        renewed = time.monotonic()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if shutting_down.is_set() and writer.is_stalled:
                await writer.spill()
            stops = dict(self.stops)
            try:
                active = set() if shutting_down.is_set() else await in_database_thread(store.still_active, [*stops])
                for batch_id in stops.keys() - active:
                    stops[batch_id].set()
                    if self.stops.get(batch_id) is stops[batch_id]:
                        del self.stops[batch_id]
                if time.monotonic() - renewed > RENEW_SECONDS:
                    await in_database_thread(store.renew, self.worker, list(self.held))
                    renewed = time.monotonic()
            except Error as error:
                logger.warning("Could not renew batch leases. %s", first_line(error))
