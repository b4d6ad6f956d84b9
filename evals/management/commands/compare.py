from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db.models import Exists, OuterRef

from annotation.models import Gold, Pool
from eirel.terminal import commands
from eirel.terminal.tables import UNMEASURED, figure, interval, plain, table
from eirel.values.formats import json_text
from evals.improving.trials import compare
from judges.definitions.choices import kinds_by_judge_id
from judges.definitions.kinds import JudgeKind
from judges.grading.calls import find_judge

HEADINGS = ["model", "n", "no verdict", "kappa", "95% interval", "difference", "95% interval", "cost $", "median ms"]


class Command(commands.Command):
    help = "Replays gold sets through candidate models. It changes no judge's standing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--model", action="append", required=True, type=commands.name, help="give two or more")
        parser.add_argument("--metric", type=commands.name, help="default: every metric with a gold set")
        parser.add_argument("--segment", type=commands.name, help="default: every segment with a gold set")
        parser.add_argument("--role", type=commands.name, help="default: the first judge of each metric")
        parser.add_argument("--limit", type=int, help="replay a random sample of this size")
        parser.add_argument("--json", action="store_true")

    def handle(self, *_: Any, model: list[str], role: str | None, limit: int | None, **options: Any) -> None:
        if limit is not None and limit < 1:
            raise CommandError("--limit must be at least 1.")
        roles = [find_judge(role).kind] if role else list(kinds_by_judge_id().values())
        admitted = Gold.objects.filter(pool=OuterRef("id"), is_sampled=True).exclude(majority="")
        chosen = {name: options[name] for name in ("metric", "segment") if options[name]}
        pools = Pool.objects.filter(Exists(admitted), **chosen).order_by("metric", "segment")
        with self.progress() as report:
            comparisons = [
                compare(pool, judge, model, limit, report) for pool in pools if (judge := first_for(pool.metric, roles))
            ]
        if not comparisons:
            raise CommandError("There is no gold set to replay. Label some items, or run import_labels.")
        if options["json"]:
            self.stdout.write(json_text({"comparisons": comparisons}))
            return
        for comparison in comparisons:
            self.stdout.write(plain(f"{comparison['metric']} in {comparison['segment']}"))
            self.stdout.write(table(HEADINGS, map(summary, comparison["models"])), ending="\n\n")


def first_for(metric: str, roles: list[JudgeKind]) -> JudgeKind | None:
    return next((role for role in roles if metric in role.metrics({})), None)


def summary(row: dict[str, Any]) -> list[object]:
    difference = row["difference"]
    return [
        row["model"],
        row["n"],
        row["no_verdict"],
        figure(row["kappa"]),
        interval(row["kappa_ci"]),
        f"{difference['value']:+.3f}" if difference else UNMEASURED,
        interval((difference["low"], difference["high"]) if difference else None),
        figure(row["cost_usd"], 4),
        figure(row["median_latency_ms"], 0),
    ]
