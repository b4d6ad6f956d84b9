"""Each keeps its one argument as it came, so that it can be pickled, as process pools do."""

from eirel_client import documents as api


class EirelError(Exception):
    """The base of all that this package raises."""


class Problem(EirelError):
    """The service answered with a problem document. Branch on `code`."""

    def __init__(self, document: api.ProblemDocument) -> None:
        super().__init__(document)
        self.document = document
        self.status = document["status"]
        self.code = document["code"]
        self.detail = document["detail"]
        self.request_id = document["request_id"]

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.detail} ({self.request_id})"


class NoAnswer(EirelError):
    """The service could not be reached, or something else answered in its place."""


class RowsRejected(EirelError):
    """The rows that `receipt["rejected"]` lists were not stored. All the others were."""

    def __init__(self, receipt: api.ReceiptDocument) -> None:
        super().__init__(receipt)
        self.receipt = receipt

    def __str__(self) -> str:
        rejected = self.receipt["rejected"]
        reasons = "; ".join(f"row {row['index']}: {row['reason']}" for row in rejected[:5])
        return f"{self.receipt['accepted']:,} stored and {len(rejected):,} rejected. {reasons}"


class BatchUnfinished(EirelError):
    """The batch was cancelled, or the wait for it ran out. What it has judged can still be read."""

    def __init__(self, batch: api.BatchStatus) -> None:
        super().__init__(batch)
        self.batch = batch

    def __str__(self) -> str:
        batch = self.batch
        progress = f"{batch['id']} is {batch['status']}, at {batch['done'] + batch['failed']:,} of {batch['total']:,}."
        return f"{progress} {batch['pause_reason'] or ''}".strip()


class UnclearSubject(EirelError):
    """Several subjects fit, and `subjects` holds them. Or none does, and it holds all that there are."""

    def __init__(self, subjects: list[api.SubjectRef]) -> None:
        super().__init__(subjects)
        self.subjects = subjects

    def __str__(self) -> str:
        if not self.subjects:
            return "There is no subject yet: nothing has been judged."
        line = "\n  {id}  judge_id={judge_id!r} metric={metric!r} segment={segment!r} model={model!r}"
        return "Name one of these subjects:" + "".join(map(line.format_map, self.subjects))
