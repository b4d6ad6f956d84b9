"""/metrics. Its figures come from the database, so every web process gives the same ones."""

from collections.abc import Iterator

from django.db.models import Count, Sum
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector
from rest_framework.request import Request

from annotation.queue.progress import progress_of
from eirel.db import heartbeats
from eirel.web.operations import Operation, PlainText
from eirel.web.views import ApiView
from evals.decisions.scorecards import corrected_scores
from evals.validation import readings
from judges.grading import live
from judges.models import Batch, DailySpend

SUBJECT = ["id", "judge_id", "model", "metric", "segment"]
COUNTERS = {
    "verdicts": ("eirel_verdicts", "Verdicts stored."),
    "abstentions": ("eirel_abstentions", "Times that a judge was asked and gave no verdict."),
    "outages": ("eirel_provider_errors", "Judge calls that ended in a provider error."),
    "calls": ("eirel_provider_calls", "Paid provider calls, retries included."),
    "usd": ("eirel_spend_usd", "What the priced calls cost."),
}


class Figures(Collector):
    def collect(self) -> Iterator[Metric]:
        totals = DailySpend.objects.values("purpose").annotate(*(Sum(column) for column in COUNTERS))
        for column, (name, meaning) in COUNTERS.items():
            counter = CounterMetricFamily(name, meaning, labels=["purpose"])
            for total in totals:
                counter.add_metric([total["purpose"]], total[f"{column}__sum"])  # type: ignore[literal-required]
            yield counter
        yield from self.subjects()
        yield from self.scores()
        short = GaugeMetricFamily("eirel_labels_short", "Labels missing to the target.", labels=["metric", "segment"])
        for pool in progress_of():
            short.add_metric([pool.metric, pool.segment], pool.labels_short + pool.second_labels_short)
        yield short
        batches = GaugeMetricFamily("eirel_batches", "Batches by status.", labels=["status"])
        counts = dict(Batch.objects.values_list("status").annotate(Count("id")))
        for status in Batch.Status.values:
            batches.add_metric([status], counts.get(status, 0))
        yield batches
        yield GaugeMetricFamily(
            "eirel_worker_up", "1 if a worker and beat run.", heartbeats.WORKER in heartbeats.alive()
        )
        yield GaugeMetricFamily("eirel_calls_in_flight", "Judge calls in this process.", live.calls_in_flight())
        yield GaugeMetricFamily(
            "eirel_ledger_backlog", "Calls that this process has yet to store.", live.writer.backlog
        )

    def subjects(self) -> Iterator[Metric]:
        promoted = GaugeMetricFamily("eirel_subject_promoted", "1 if the subject is promoted.", labels=SUBJECT)
        kappa = GaugeMetricFamily("eirel_subject_kappa", "Agreement with people, where measured.", labels=SUBJECT)
        for reading in readings.collection()["subjects"]:
            labels = [str(reading["subject"].get(name)) for name in SUBJECT]
            promoted.add_metric(labels, reading["state"] == "promoted")
            if "kappa" in reading:
                kappa.add_metric(labels, reading["kappa"])
        yield promoted
        yield kappa

    def scores(self) -> Iterator[Metric]:
        labels = [*SUBJECT, "candidate"]
        value, low, high = (
            GaugeMetricFamily(f"eirel_corrected_score{ending}", meaning, labels=labels)
            for ending, meaning in [
                ("", "The mean score, corrected by people's labels. With no candidate, of all the traffic."),
                ("_low", "The lower end of its 95% interval."),
                ("_high", "The upper end of its 95% interval."),
            ]
        )
        for subject, scores in corrected_scores():
            for candidate, figure in scores.items():
                names = [*(getattr(subject, name) for name in SUBJECT), candidate]
                value.add_metric(names, figure["value"])
                low.add_metric(names, figure["low"])
                high.add_metric(names, figure["high"])
        yield from (value, low, high)


class MetricsView(ApiView):
    scopes = ("evals:read",)
    reveals_verdicts = True

    @Operation("Health", "metrics", "Figures for Prometheus")
    def get(self, request: Request) -> PlainText:
        return PlainText(generate_latest(Figures()), CONTENT_TYPE_PLAIN_0_0_4)
