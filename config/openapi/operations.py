"""What the reference says of each route, in reading order. Paths and access come from the views themselves."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from annotation.api import views as annotation_views
from config.openapi import examples
from config.openapi.shapes import annotation, batches, common, evals, judges
from eirel.values.inputs import MAX_NAME_LENGTH, Input
from eirel.web.views import ApiView
from evals.api import views as evals_views
from evals.api.prometheus import MetricsView
from judges.api import batches as batch_views
from judges.api import health, rubrics
from judges.api import judging as judge_views
from judges.batches.control import BatchRequest
from judges.composite.score import CompositeRequest
from judges.grading.requests import RubricRequest

Body = tuple[Any, Any]  # A type, and an example of it.


@dataclass(frozen=True)
class Operation:
    view: type[ApiView]
    method: str
    id: str
    summary: str
    description: str
    _: KW_ONLY
    response: Body
    request: Body | None = None
    successes: dict[int, str] = field(default_factory=lambda: {200: "OK"})
    media_type: str = "application/json"
    query: type[Input] | None = None
    parameters: tuple[dict[str, Any], ...] = ()
    # The codes that it can give, beyond those that follow from its body, path and scopes.
    problems: tuple[str, ...] = ()


PROVIDER_PROBLEMS = ("provider_error", "judge_abstained", "provider_unavailable", "overloaded", "provider_timeout")
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "The same key and body give the first batch again. The same key with another body is a 409.",
    "schema": {"type": "string", "maxLength": MAX_NAME_LENGTH},
}
CANDIDATE = {
    "name": "candidate",
    "in": "query",
    "description": "Required if the batch has several.",
    "schema": {"type": "string"},
    "example": examples.FEEDBACK["miner_hotkey"],
}

JUDGES = [
    Operation(
        judge_views.EvalView, "post", "judge_eval", "Grade an answer against a reference",
        "It takes one answer, and `expected_answer` or `expected_claims`.",
        request=(judge_views.EvalView.judge.shape, examples.EVAL_REQUEST),
        response=(judges.EvalVerdict, examples.EVAL),
        problems=PROVIDER_PROBLEMS,
    ),
    Operation(
        judge_views.MultiView, "post", "judge_multi", "Score grounding, retrieval and safety",
        "One provider call scores every requested dimension of one answer. An empty list makes no call.",
        request=(judge_views.MultiView.judge.shape, examples.MULTI_REQUEST),
        response=(judges.MultiVerdict, examples.MULTI),
        problems=PROVIDER_PROBLEMS,
    ),
    Operation(
        judge_views.PairwiseView, "post", "judge_pairwise", "Compare two answers",
        "A is the first answer. With an `expected_answer`, agreement with it outweighs style and length.",
        request=(judge_views.PairwiseView.judge.shape, examples.PAIRWISE_REQUEST),
        response=(judges.PairwiseVerdict, examples.PAIRWISE),
        problems=PROVIDER_PROBLEMS,
    ),
    Operation(
        judge_views.CompositeView, "post", "score_composite", "Combine verdicts into a score",
        "A pure function: it calls no provider and records nothing.",
        request=(CompositeRequest, examples.COMPOSITE_REQUEST),
        response=(judges.Composite, examples.COMPOSITE),
    ),
    Operation(
        judge_views.TaskView, "post", "judge_task", "Run every judge and the composite at once",
        "Eval, multi and (given a `baseline_answer`) pairwise run concurrently. If one fails, the task fails.",
        request=(judge_views.TaskView.judge.shape, examples.TASK_REQUEST),
        response=(judges.TaskVerdict, examples.TASK),
        problems=PROVIDER_PROBLEMS,
    ),
]  # fmt: skip

RUBRICS = [
    Operation(
        rubrics.RubricsView, "post", "save_rubric", "Define or change a rubric judge",
        "A name is made of small letters, digits, `-` and `_`. A rubric takes 2 to 20 labels.",
        request=(rubrics.RubricDefinition, examples.RUBRIC_DEFINITION),
        response=(judges.RubricJudge, examples.RUBRIC_JUDGE),
        successes={200: "Changed", 201: "Created"},
    ),
    Operation(
        rubrics.RubricsView, "get", "list_rubrics", "List the rubric judges", "Oldest first.",
        response=(judges.RubricJudges, {"rubrics": [examples.RUBRIC_JUDGE]}),
    ),
    Operation(
        judge_views.RubricView, "post", "judge_rubric", "Grade an answer by a rubric",
        "It needs a provider: the embedded judge cannot follow a rubric.",
        request=(RubricRequest, examples.RUBRIC_REQUEST),
        response=(judges.RubricVerdict, examples.RUBRIC),
        problems=PROVIDER_PROBLEMS,
    ),
]  # fmt: skip

BATCHES = [
    Operation(
        batch_views.SubmitView, "post", "submit_batch", "Submit a batch",
        "Up to 10,000 items and 64 MB. One bad item refuses the whole batch, and the error gives its position.",
        request=(BatchRequest, examples.BATCH_REQUEST),
        response=(batches.Batch, examples.batch("queued", 0)),
        successes={202: "Accepted. The `Location` header holds the batch's path."},
        parameters=(IDEMPOTENCY_KEY,),
        problems=("conflict",),
    ),
    Operation(
        batch_views.StatusView, "get", "read_batch", "Read a batch's progress",
        "Spent credit, a refused key or a retired model pauses a batch. It resumes once the provider answers.",
        response=(batches.Batch, examples.batch("done", 2)),
    ),
    Operation(
        batch_views.ResultsView, "get", "read_batch_results", "Stream a batch's results",
        "JSON Lines, one for each item in input order, at any stage. The schema is that of one line.",
        response=(batches.ResultLine, examples.RESULT_LINE),
        media_type="application/x-ndjson",
    ),
    Operation(
        batch_views.FeedbackView, "get", "read_batch_feedback", "Read a candidate's feedback",
        "For a `task` batch. It holds no expected answer and nothing of rivals, so the candidate may see it.",
        response=(batches.Feedback, examples.FEEDBACK),
        parameters=(CANDIDATE,),
        problems=("conflict",),
    ),
    Operation(
        batch_views.CancelView, "post", "cancel_batch", "Cancel a batch",
        "Calls already with the provider keep their results. A finished batch is left as it is.",
        response=(batches.Batch, examples.batch("cancelled", 1)),
    ),
    Operation(
        batch_views.RetryView, "post", "retry_batch", "Retry a batch",
        "Queues the failed items again, and resumes a paused or cancelled batch.",
        response=(batches.Batch, examples.batch("queued", 1)),
        problems=("conflict",),
    ),
]  # fmt: skip

ANNOTATION = [
    Operation(
        annotation_views.ClaimView, "post", "claim_items", "Lease items to label",
        "Nobody else is offered them until the lease ends. They show no verdict and no other person's label.",
        request=(annotation_views.ClaimRequest, examples.CLAIM_REQUEST),
        response=(annotation.Claim, examples.CLAIM),
        problems=("feature_absent",),
    ),
    Operation(
        annotation_views.OutcomesView, "post", "submit_labels", "Submit labels",
        "A bad row is listed in `rejected`, and the others are kept. A new label supersedes your earlier one.",
        request=(annotation_views.OutcomesRequest, examples.OUTCOMES_REQUEST),
        response=(common.Receipt, examples.RECEIPT),
    ),
    Operation(
        annotation_views.ReleaseView, "post", "release_items", "Give leases back",
        "It ends only your own leases. Submitting a label does not release its item.",
        request=(annotation_views.ReleaseRequest, examples.RELEASE_REQUEST),
        response=(annotation.Released, {"released": 1}),
    ),
]  # fmt: skip

EVALS = [
    Operation(
        evals_views.JudgesView, "get", "list_subjects", "Read every subject's standing",
        "Sorted by judge, metric, segment and version.",
        response=(evals.Readings, examples.READINGS),
    ),
    Operation(
        evals_views.HistoryView, "get", "read_history", "Read a subject's history",
        "Its promotions and demotions, and the record of every run.",
        response=(evals.History, examples.HISTORY),
    ),
    Operation(
        evals_views.EstimateView, "get", "read_estimate", "Estimate each class's share of the traffic",
        "By the judge, by people, and corrected for the judge's bias, each with a 95% interval.",
        response=(evals.Estimate, examples.ESTIMATE),
    ),
    Operation(
        evals_views.DisagreementsView, "get", "list_disagreements", "List where a judge and people differ",
        "Annotators cannot read it, so that they stay blind.",
        response=(evals.Disagreements, examples.DISAGREEMENTS),
        query=evals_views.DisagreementsQuery,
    ),
    Operation(
        evals_views.ValidateView, "post", "validate_subject", "Validate a subject now",
        "It runs the gate on the evidence in the ledger. A refusal is a 200, with `refusals`.",
        response=(evals.Reading, examples.READING),
    ),
    Operation(
        evals_views.VerdictsView, "post", "record_verdicts", "Record the verdicts of an outside judge",
        "The same gate then validates it. A bad row is listed in `rejected`, and the others are kept.",
        request=(evals_views.VerdictsRequest, examples.VERDICTS_REQUEST),
        response=(common.Receipt, examples.RECEIPT),
    ),
]  # fmt: skip

HEALTH = [
    Operation(
        health.HealthView, "get", "read_health", "Check that the process is up", "It needs no database.",
        response=(common.Health, examples.HEALTH),
    ),
    Operation(
        health.ReadyView, "get", "read_readiness", "Check that the service can do its job",
        "It checks the database, the worker's heartbeat and the provider's settings.",
        response=(common.Readiness, examples.READINESS),
        problems=("not_ready",),
    ),
    Operation(
        MetricsView, "get", "read_metrics", "Read the Prometheus metrics", "Verdicts, spend, subjects and batches.",
        response=(str, examples.METRICS),
        media_type="text/plain",
    ),
]  # fmt: skip

SECTIONS = {
    "Judges": ("Each call waits for its verdict, which is recorded in the ledger.", JUDGES),
    "Rubric judges": ("Judges of your own, with the same ledger, queue, batches and gate.", RUBRICS),
    "Batches": ("Many items, judged in the background.", BATCHES),
    "Annotation": ("People's labels, which judges are measured against.", ANNOTATION),
    "Evals": ("How far each judge can be trusted.", EVALS),
    "Health": ("For probes and monitoring.", HEALTH),
}
