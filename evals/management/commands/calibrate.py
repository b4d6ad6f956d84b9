from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.core.management import CommandError

from eirel.terminal import commands
from eirel.terminal.tables import figure, interval
from eirel.values.formats import json_text
from eirel.values.problems import Invalid
from evals.improving.calibrating import calibrate
from judges.definitions.environment import configured
from judges.definitions.kinds import EVAL, PAIRWISE, JudgeKind
from judges.files.arguments import add_reading_arguments, options_from
from judges.files.checking import read_items
from judges.files.mapping import Takes
from judges.files.sources import Source
from judges.grading.calls import find_judge
from judges.grading.jobs import Job
from judges.ledger.records import NewItem


class Command(commands.Command):
    help = "Checks that a model's replies can be read, and that it favours neither slot of a pair."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="items, as judge reads them")
        add_reading_arguments(parser, with_metrics=False)
        parser.add_argument("--model", type=commands.name, default=settings.JUDGE_MODEL)
        parser.add_argument("--role", type=commands.name, help="default: eval for one answer, pairwise for two")
        parser.add_argument("--json", action="store_true")

    def handle(self, *_: Any, file: Path, model: str, role: str | None, json: bool, **options: Any) -> None:
        chosen = find_judge(role).kind if role else None
        jobs: list[Job] = []
        source = Source(file, options_from(options), Takes(items=True))
        with self.progress() as report:
            read_items(source, lambda item: jobs.extend(jobs_of(item, chosen, model)))
            if not jobs:
                raise CommandError(f"{file.name} holds no items.")
            result = calibrate(jobs, report)
        self.stdout.write(json_text(result) if json else "\n".join(summary(result)))


def jobs_of(item: NewItem, role: JudgeKind | None, model: str) -> list[Job]:
    if item.content is None:
        raise Invalid("question: is required")
    content, role = orjson.loads(item.content), role or (PAIRWISE if item.is_pair else EVAL)
    role.check(content)
    return [Job(configured(role, model), content, item, (swapped,)) for swapped in (False, True)[: role.answer_count]]


def summary(result: dict[str, Any]) -> list[str]:
    readable, bias = result["readable"], result["position_bias"]
    share = "unmeasured" if readable["share"] is None else f"{readable['share']:.1%}: {readable['result']}"
    lines = [f"Model: {result['model']}", f"Readable first replies (of {readable['first_replies']:,}): {share}"]
    if bias:
        lines += [
            f"Flip rate (of {bias['pairs']:,} pairs): {figure(bias['flip_rate'])} ({interval(bias['flip_rate_ci'])})",
            f"First slot's share of wins: {figure(bias['first_slot_share'])} "
            f"(p = {figure(bias['first_slot_p_value'], 4)})",
        ]
    return [*lines, f"Provider errors: {result['provider_errors']:,}", f"Cost in USD: {figure(result['cost_usd'], 4)}"]
