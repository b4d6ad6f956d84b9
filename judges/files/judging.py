"""Judges a file on the engine that runs batches. Its progress is the ledger itself."""

import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import orjson
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

from eirel.db.group_writer import GroupWriter
from eirel.files.cells import amount, listed
from eirel.files.reading import Cell, Row
from eirel.files.staging import Report, Stage, empty_stage, staged
from eirel.runtime.event_loop import run_on_loop, start_on_loop
from eirel.runtime.interpreter import tune_interpreter
from eirel.values.formats import json_text
from eirel.values.problems import Invalid, Problem
from judges import ledger
from judges.definitions.content import CONTENT_FIELDS
from judges.files.items import HEADER, READ_COLUMNS, FileItem, ItemOptions, flattened, store_staged
from judges.grading.background import is_postponed, pausing_failure, records_of
from judges.grading.calls import Judge, JudgeCall
from judges.grading.dispatch import drive
from judges.grading.jobs import Grading, Job, grade, together, total_cost
from judges.grading.responses import respond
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
    def __init__(self, judge: Judge, options: ItemOptions, report: Report) -> None:
        self.judge = judge
        self.options = options
        self.report = report
        self.total = self.judged = self.skipped = self.failed = 0
        self.cost_usd: float | None = None
        self.pause: JudgeFailure | None = None
        self._stop = threading.Event()
        self.remarks: list[str] = []
        self._extras = judge.shape.model_fields.keys() - {*CONTENT_FIELDS, "bundle", "segment"}
        self._taken = 0
        # Each has one writer: the thread that takes, and the loop that finishes.
        self._taken_size = self._finished_size = 0
        self._writer = GroupWriter(ledger.store_each)

    def run(self, path: Path, out: IO[str]) -> None:
        known, typed = {*READ_COLUMNS.known, *self._extras}, {*READ_COLUMNS.typed, *self._extras} - {"baseline_answer"}
        columns = replace(READ_COLUMNS, known=known, typed=typed)
        with staged(path, HEADER, self._check, self.report, columns) as stage, empty_stage() as results:
            self.remarks = store_staged(stage, self.report).remarks
            self.total = stage.total
            self._judge_all(stage, results)
            if self.pause:
                raise self.pause
            for chunk in results.in_order("line"):
                out.write("".join(f"{line}\n" for _, line in chunk))

    def _check(self, row: Row) -> tuple[str, Any]:
        item = self.options.read(row.fields)
        fields = flattened(row.fields)
        extras = {name: _typed(name, fields[name]) for name in self._extras & fields.keys()}
        self._call(item, extras)
        return "", (item, extras)

    def _call(self, item: FileItem, extras: dict[str, Any]) -> JudgeCall:
        if item.content is None:
            raise Invalid("question: is required")
        content = orjson.loads(item.content)
        call = self.judge.call({**content, **extras, "bundle": content, "segment": item.segment}, Purpose.BATCH)
        for job in call.jobs:
            # A task's comparison with its baseline is an item of its own.
            if job.item.is_pair == item.is_pair:
                job.item, job.content, job.call = item.as_new(), content, None
        return call

    def _judge_all(self, stage: Stage, results: Stage) -> None:
        chunks = stage.in_order()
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

    def _take(self, chunks: Iterator[list[tuple[int, Any]]]) -> list[Line]:
        while self._taken_size - self._finished_size > MAX_HELD_BYTES and not self._stop.wait(0.02):
            pass
        rows = [] if self._stop.is_set() else [row for _, row in next(chunks, [])]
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

    async def _handle(self, line: Line, results: Stage) -> None:
        try:
            await self._judge_line(line, results)
        except Exception:
            self._stop.set()
            raise
        self._finished_size += line.size

    async def _judge_line(self, line: Line, results: Stage) -> None:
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
        results.add([(line.index, "", json_text({"item_id": line.item_id, **result}))])
        self.report("Judging", results.total, self.total)


def _typed(name: str, value: Any) -> Any:
    """A request's other fields, which a table can hold only as text."""
    if name == "baseline_answer":
        return None if isinstance(value, Cell) and not value else value
    if isinstance(value, str) and not value.strip():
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
            # A panel of one model has that model's subject, but a single vote does not stand in for it.
            if len(job.models) > max(1, len(verdicts[-1].votes or ())):
                return None
    return Grading(job, verdicts)
