"""One method for each route, named by its operation's id. Its keywords are the route's own fields."""

import json
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Unpack
from urllib.parse import quote

from eirel_client import documents as api
from eirel_client.errors import BatchUnfinished, RowsRejected, UnclearSubject
from eirel_client.progress import ProgressBar
from eirel_client.steps import Method, Pause, Send, Steps, as_json, exchange

API, BATCHES = "/tt/api/v1", "/v1/judge/batches"
LABELS_AT_ONCE, VERDICTS_AT_ONCE, BYTES_AT_ONCE = 200, 1000, 8_000_000
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.1, 2.0

Row = Mapping[str, Any]
Progress = bool | Callable[[api.BatchStatus], object]


class Routes:
    retries: int

    def _get(self, path: str, /, **query: Any) -> Steps[Any]:
        return (yield from exchange(Send("GET", path, query=query), self.retries)).json()

    def _post(self, path: str, body: Row | None = None, headers: Mapping[str, str] | None = None) -> Steps[Any]:
        return (yield from exchange(Send("POST", path, body, headers=headers or {}), self.retries)).json()

    # Judges

    @Method
    def judge_eval(self, **request: Unpack[api.EvalRequest]) -> Steps[api.EvalVerdict]:
        """Grades an answer against a reference."""
        return self._post("/v1/judge/eval", request)

    @Method
    def judge_multi(self, **request: Unpack[api.MultiRequest]) -> Steps[api.MultiVerdict]:
        """Scores grounding, retrieval and safety."""
        return self._post("/v1/judge/multi", request)

    @Method
    def judge_pairwise(self, **request: Unpack[api.PairwiseRequest]) -> Steps[api.PairwiseVerdict]:
        """Compares two answers."""
        return self._post("/v1/judge/pairwise", request)

    @Method
    def judge_task(self, **request: Unpack[api.TaskRequest]) -> Steps[api.TaskVerdict]:
        """Runs every judge on one answer, and scores it."""
        return self._post("/v1/judge/task", request)

    @Method
    def judge_rubric(self, name: str, **request: Unpack[api.RubricRequest]) -> Steps[api.RubricVerdict]:
        """Grades an answer or a pair by the rubric judge of that name."""
        return self._post(f"/v1/judge/rubric/{_quoted(name)}", request)

    @Method
    def score_composite(self, **request: Unpack[api.CompositeRequest]) -> Steps[api.CompositeScore]:
        """Combines verdicts into a score."""
        return self._post("/v1/judge/eval/composite", request)

    @Method
    def save_rubric(self, **definition: Unpack[api.RubricDefinition]) -> Steps[api.RubricJudge]:
        """Defines or changes a rubric judge."""
        return self._post(f"{API}/evals/rubrics", definition)

    # Batches

    @Method
    def run_batch(
        self,
        role: str,
        items: Iterable[Row],
        *,
        progress: Progress = True,
        timeout: float | None = None,
        **options: Any,
    ) -> Steps[list[dict[str, Any]]]:
        """Submits, waits, and returns a result for each item, in order. That of a failed item holds `error`."""
        batch = yield from self._submit(role, items, **options)
        yield from self._wait(batch, progress, timeout)
        return (yield from self._results(batch["id"]))

    @Method
    def submit_batch(
        self, role: str, items: Iterable[Row], *, idempotency_key: str | None = None, **options: Any
    ) -> Steps[api.BatchStatus]:
        """`options` are the batch's other fields, such as `version`. The same key gives the first batch again."""
        return self._submit(role, items, idempotency_key, **options)

    @Method
    def wait_for_batch(
        self, id: str, *, progress: Progress = True, timeout: float | None = None
    ) -> Steps[api.BatchStatus]:
        """`progress` is a bar on standard error, False, or a function that is given each status."""
        batch = yield from self._get(_batch(id))
        return (yield from self._wait(batch, progress, timeout))

    @Method
    def read_batch(self, id: str) -> Steps[api.BatchStatus]:
        return self._get(_batch(id))

    @Method
    def read_batch_results(self, id: str) -> Steps[list[dict[str, Any]]]:
        return self._results(id)

    @Method
    def read_batch_feedback(self, id: str, candidate: str | None = None) -> Steps[api.BatchFeedback]:
        return self._get(f"{_batch(id)}/feedback", candidate=candidate)

    @Method
    def cancel_batch(self, id: str) -> Steps[api.BatchStatus]:
        return self._post(f"{_batch(id)}/cancel")

    @Method
    def retry_batch(self, id: str) -> Steps[api.BatchStatus]:
        """Queues the failed items again, and resumes a paused or cancelled batch."""
        return self._post(f"{_batch(id)}/retry")

    def _submit(
        self, role: str, items: Iterable[Row], idempotency_key: str | None = None, **options: Any
    ) -> Steps[Any]:
        # With a key, it can be sent again after a lost answer, and is not judged and paid for twice.
        headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex}
        return self._post(BATCHES, {"role": role, "items": list(items), **options}, headers)

    def _wait(self, batch: api.BatchStatus, progress: Progress, timeout: float | None) -> Steps[api.BatchStatus]:
        report = ProgressBar() if progress is True else progress
        started, seconds = time.monotonic(), FIRST_POLL_SECONDS
        while True:
            if report:
                report(batch)
            if batch["status"] == "done":
                return batch
            if batch["status"] == "cancelled" or (timeout is not None and time.monotonic() - started >= timeout):
                raise BatchUnfinished(batch)
            yield Pause(seconds)
            seconds = min(1.5 * seconds, LONGEST_POLL_SECONDS)
            batch = yield from self._get(_batch(batch["id"]))

    def _results(self, id: str) -> Steps[list[dict[str, Any]]]:
        response = yield from exchange(Send("GET", f"{_batch(id)}/results"), self.retries)
        # As bytes: text would also be split at the line separators that JSON may hold.
        return [json.loads(line) for line in response.content.splitlines()]

    # Labels and outside verdicts

    @Method
    def claim_items(self, **request: Unpack[api.ClaimRequest]) -> Steps[api.ClaimDocument]:
        """Leases items to label."""
        return self._post(f"{API}/evals/annotation-queue/claim", request)

    @Method
    def release_items(self, **request: Unpack[api.ReleaseRequest]) -> Steps[api.Released]:
        """Gives leases back."""
        return self._post(f"{API}/evals/annotation-queue/release", request)

    @Method
    def skip_items(self, skips: Iterable[Row]) -> Steps[api.ReceiptDocument]:
        """Passes claimed items on to another person. Each row has a `req_id`, and may have a `note`."""
        return self._store(f"{API}/evals/annotation-queue/skip", "skips", skips, LABELS_AT_ONCE)

    @Method
    def submit_labels(self, labels: Iterable[Row]) -> Steps[api.ReceiptDocument]:
        """Any number of rows, each with `req_id` and `label`. Raises `RowsRejected` if one was not stored."""
        return self._store(f"{API}/outcomes", "outcomes", labels, LABELS_AT_ONCE)

    @Method
    def record_verdicts(self, verdicts: Iterable[Row]) -> Steps[api.ReceiptDocument]:
        """Any number of rows, each with `item_id`, `judge` and `label`. Raises `RowsRejected` if one was not stored."""
        return self._store(f"{API}/evals/verdicts", "verdicts", verdicts, VERDICTS_AT_ONCE)

    def _store(self, path: str, name: str, rows: Iterable[Row], at_once: int) -> Steps[api.ReceiptDocument]:
        whole: api.ReceiptDocument = {"accepted": 0, "rejected": []}
        sent = 0
        for part in _parts(rows, at_once):
            receipt = yield from self._post(path, {name: part})
            whole["accepted"] += receipt["accepted"]
            whole["rejected"] += [row | {"index": sent + row["index"]} for row in receipt["rejected"]]
            sent += len(part)
        if whole["rejected"]:
            raise RowsRejected(whole)
        return whole

    # Trust and decisions

    @Method
    def list_subjects(self) -> Steps[api.Readings]:
        """How far each judge can be trusted, on each metric and segment."""
        return self._get(f"{API}/evals/judges")

    @Method
    def validate_subject(self, subject: str) -> Steps[api.Reading]:
        return self._post(f"{_subject(subject)}/validate")

    @Method
    def find_subject(
        self,
        *,
        judge_id: str | None = None,
        metric: str | None = None,
        segment: str | None = None,
        model: str | None = None,
    ) -> Steps[str]:
        """The id of the one subject that fits. A subject is one version of a judge, on one metric, in one segment."""
        return self._find_subject(judge_id=judge_id, metric=metric, segment=segment, model=model)

    @Method
    def estimate(self, subject: str | None = None, **query: Unpack[api.EstimateParameters]) -> Steps[api.Estimate]:
        """The score and each class's share, corrected by people's labels. With one subject, none need be named."""
        return self._read(subject, "estimate", query)

    @Method
    def trend(self, subject: str | None = None, **query: Unpack[api.TrendParameters]) -> Steps[api.Trend]:
        """The score of each day or week."""
        return self._read(subject, "trend", query)

    @Method
    def ranking(self, subject: str | None = None, **query: Unpack[api.RankingParameters]) -> Steps[api.Ranking]:
        """The candidates, best first."""
        return self._read(subject, "ranking", query)

    @Method
    def versus(self, subject: str | None = None, **query: Unpack[api.VersusParameters]) -> Steps[api.VersusWithCases]:
        """Whether `candidate` is worse than `baseline`."""
        return self._read(subject, "versus", query)

    @Method
    def ask_for_labels(self, subject: str | None = None, **request: Unpack[api.AskRequest]) -> Steps[api.Asked]:
        """Makes the queue ask for the labels that would settle the ranking, or `baseline` against `candidate`."""
        found = subject or (yield from self._find_subject())
        return (yield from self._post(f"{_subject(found)}/ask", request))

    def _read(self, subject: str | None, route: str, query: Row) -> Steps[Any]:
        found = subject or (yield from self._find_subject())
        return (yield from self._get(f"{_subject(found)}/{route}", **query))

    def _find_subject(self, **wanted: str | None) -> Steps[str]:
        subjects = [reading["subject"] for reading in (yield from self._get(f"{API}/evals/judges"))["subjects"]]
        fitting = [each for each in subjects if all(value in (None, each[name]) for name, value in wanted.items())]
        if len(fitting) != 1:
            raise UnclearSubject(fitting or subjects)
        return fitting[0]["id"]


def _parts(rows: Iterable[Row], most: int) -> Iterator[list[Row]]:
    """Each fits in one request, unless one row alone does not."""
    part: list[Row] = []
    size = 0
    for row in rows:
        length = len(as_json(row)) + 1
        if part and (len(part) == most or size + length > BYTES_AT_ONCE):
            yield part
            part, size = [], 0
        part.append(row)
        size += length
    if part:
        yield part


def _quoted(name: str) -> str:
    return quote(name, safe="")


def _batch(id: str) -> str:
    return f"{BATCHES}/{_quoted(id)}"


def _subject(id: str) -> str:
    return f"{API}/evals/judges/{_quoted(id)}"
