"""Judges a file on the engine that runs batches. Its progress is the ledger itself."""

import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import orjson
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

from eirel.accounts.audit import COMMAND_LINE
from eirel.db.group_writer import GroupWriter
from eirel.db.sql import ROWS_PER_STATEMENT
from eirel.files.cells import amount, listed
from eirel.files.columns import GAP_MARKS
from eirel.files.lots import ABSENT
from eirel.files.staging import Report, Shelf, scratch_database
from eirel.runtime.event_loop import run_on_loop, start_on_loop
from eirel.runtime.interpreter import tune_interpreter
from eirel.values.formats import json_text
from eirel.values.problems import Invalid, Problem
from judges import ledger
from judges.files.checking import checked_file
from judges.files.items import FileItem, ItemRow
from judges.files.mapping import Takes
from judges.files.sources import ImportOptions, Source
from judges.files.storing import store
from judges.grading.background import is_postponed, pausing_failure, records_of
from judges.grading.calls import Judge, JudgeCall
from judges.grading.dispatch import drive
from judges.grading.jobs import Grading, Job, grade, together, total_cost
from judges.grading.responses import respond
from judges.ledger.imports import wait_for_imports
from judges.ledger.records import Trust
from judges.models import Purpose, Verdict
from judges.models.ledger import IS_LATEST
from judges.provider.asking import TimeLimit, close_provider, warm_up
from judges.provider.failures import JudgeFailure

# The text of the items in hand, of which judging holds several copies.
MAX_HELD_BYTES = 32 * 2**20


@dataclass(slots=True)
class Line:
    index: int
    size: int
    item_id: str
    call: JudgeCall
    # For each job, its earlier grading if this judge version has already done it.
    earlier: list[Grading | None]
    trust: dict[str, Trust]


class FileJudging:
    def __init__(self, judge: Judge, options: ImportOptions, report: Report, *, reuse: bool = False) -> None:
        self.judge = judge
        self.options = options
        self.report = report
        self._for_every_row = {"reuse": True} if reuse else {}
        self.total = self.judged = self.skipped = self.failed = 0
        self.cost_usd: float | None = None
        self.pause: JudgeFailure | None = None
        self._stop = threading.Event()
        self.remarks: list[str] = []
        self._extras = judge.shape.model_fields.keys() - {*ItemRow.model_fields, "bundle", "version"}
        self._taken = 0
        # Each has one writer: the thread that takes, and the loop that finishes.
        self._taken_size = self._finished_size = 0
        self._writer = GroupWriter(ledger.store_each)

    def run(self, path: Path, out: IO[str]) -> None:
        wait_for_imports()
        with scratch_database() as database:
            rows, results = Shelf(database, "rows"), Shelf(database, "results")

            def check(line: int, item: FileItem, cells: dict[str, Any]) -> None:
                extras = {name: value for name, cell in cells.items() if (value := _typed(name, cell)) is not None}
                self._call(item, extras)
                rows.add([(rows.total, (item, extras))])

            source = Source(path, self.options, Takes(items=True, extras=self._extras))
            with checked_file(source, self.report, check) as checked:
                self.remarks = store(checked, COMMAND_LINE, self.report).surprises
            self.total = rows.total
            self._judge_all(rows, results)
            if self.pause:
                raise self.pause
            for lines in results.groups():
                out.writelines(f"{line}\n" for line in lines)

    def _call(self, item: FileItem, extras: dict[str, Any]) -> JudgeCall:
        if item.content is None:
            raise Invalid("question: is required")
        content = orjson.loads(item.content)
        body = {**content, **self._for_every_row, **extras, "bundle": content, "segment": item.segment}
        call = self.judge.call(body, Purpose.BATCH)
        for job in call.jobs:
            # A task's comparison with its baseline is an item of its own.
            if job.item.is_pair == item.is_pair:
                job.item, job.content, job.call = item.as_new(), content, None
        return call

    def _judge_all(self, rows: Shelf, results: Shelf) -> None:
        chunks = rows.groups(ROWS_PER_STATEMENT)
        run_on_loop(warm_up())
        tune_interpreter()
        running = start_on_loop(drive(lambda _: self._take(chunks), lambda line: self._handle(line, results)))
        try:
            running.result()
        except KeyboardInterrupt:
            self._stop.set()  # Calls in flight are paid for, so they are finished and kept.
            running.result()
            raise
        finally:
            run_on_loop(close_provider())
            run_on_loop(self._writer.close())

    def _take(self, chunks: Iterator[list[Any]]) -> list[Line]:
        while self._taken_size - self._finished_size > MAX_HELD_BYTES and not self._stop.wait(0.02):
            pass
        rows = [] if self._stop.is_set() else next(chunks, [])
        items = ledger.find_items(item.req_id for item, _ in rows)
        calls = [self._call(item._replace(segment=items[item.req_id].segment), extras) for item, extras in rows]
        jobs = [job for call in calls for job in call.jobs]
        subject_ids = {subject.id for job in jobs for subject in job.subjects.values()}
        items |= ledger.find_items({job.item.req_id for job in jobs} - items.keys())
        stored: dict[int, list[Verdict]] = defaultdict(list)
        standing = Verdict.objects.filter(RawSQL(IS_LATEST, (), BooleanField())).defer("raw_reply")
        for verdict in standing.filter(item__in=[item.pk for item in items.values()]):
            stored[verdict.item_id].append(verdict)
        trust = ledger.trust_in(subject_ids)
        lines = []
        for (item, _), call in zip(rows, calls, strict=True):
            earlier = [
                _earlier(job, stored[known.pk] if (known := items.get(job.item.req_id)) else []) for job in call.jobs
            ]
            # A derived id never had the prefix.
            item_id = item.req_id if item.is_derived else item.req_id.removeprefix(self.options.prefix)
            size = sum(sys.getsizeof(job.item.content) for job in call.jobs)
            lines.append(Line(self._taken, size, item_id, call, earlier, trust))
            self._taken += 1
            self._taken_size += size
        return lines

    async def _handle(self, line: Line, results: Shelf) -> None:
        try:
            await self._judge_line(line, results)
        except Exception:
            self._stop.set()
            raise
        self._finished_size += line.size

    async def _judge_line(self, line: Line, results: Shelf) -> None:
        undone = [job for job, earlier in zip(line.call.jobs, line.earlier, strict=True) if earlier is None]
        fresh = await together([grade(job, TimeLimit(stop=self._stop)) for job in undone]) if undone else []
        self.pause = self.pause or pausing_failure(fresh)
        if self.pause:
            self._stop.set()
        self.cost_usd = total_cost([self.cost_usd, *(grading.cost_usd for grading in fresh)])
        trust: dict[str, Trust] | None = line.trust
        if (records := records_of(fresh)) and await self._writer.submit(records) is None:
            trust = None
        if is_postponed(fresh):
            return
        try:
            result = respond(line.call, [earlier or fresh.pop(0) for earlier in line.earlier], trust)
            self.judged += bool(undone)
            self.skipped += not undone
        except Problem as problem:
            result = {"error": problem.document()}
            self.failed += 1
        results.add([(line.index, json_text({"item_id": line.item_id, **result}))])
        self.report("Judging", results.total, self.total)


def _typed(name: str, value: Any) -> Any:
    """A request's other fields, which a table can hold only as text."""
    if name == "baseline_answer":
        return value or None
    if value is ABSENT or (isinstance(value, str) and (not value.strip() or value in GAP_MARKS)):
        return None
    try:
        return listed(value) if name == "ledger_tools" else amount(value)
    except ValueError as error:
        raise Invalid(f"{name}: {error}") from None


def _earlier(job: Job, stored: list[Verdict]) -> Grading | None:
    by_key = {(verdict.subject_id, verdict.swapped): verdict for verdict in stored}
    verdicts = []
    for swapped in job.orders:
        for subject in job.subjects.values():
            verdict = by_key.get((subject.id, swapped))
            # An unreadable reply is worth another try. Having no reference will not change.
            if verdict is None or not (verdict.label or verdict.failure == "no_reference"):
                return None
            verdicts.append(ledger.read_back(verdict, subject))
    return Grading(job, verdicts)
