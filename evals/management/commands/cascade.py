from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from eirel.accounts.audit import COMMAND_LINE
from eirel.terminal import commands
from eirel.terminal.tables import figure, plain
from eirel.values.formats import counted, json_text
from evals.improving.asking import asking
from evals.improving.cascading import DEFAULT_TOLERANCE, Cascaded, cascade
from evals.management.improving import ImprovingCommand
from judges.definitions.versions import EMBEDDED_MODEL


class Command(ImprovingCommand):
    help = "Puts a cheap judge first, so that the subject's own is asked only when that one is unsure."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--first", type=commands.name, metavar="MODEL", help="default: the embedded judge")
        parser.add_argument(
            "--tolerance",
            type=share,
            default=DEFAULT_TOLERANCE,
            metavar="T",
            help="the share of items that may get another class (default: %(default)g)",
        )

    def handle(self, *_: Any, subject: str, first: str | None, tolerance: float, use: bool, **options: Any) -> None:
        found = self.find(subject)
        with self.progress() as report, asking(options["budget"], report) as asker:
            result = cascade(found, first or EMBEDDED_MODEL, tolerance, asker, COMMAND_LINE, put_into_use=use)
        self.stdout.write(json_text(result) if options["json"] else "\n".join(map(plain, summary(result))))
        if options["json"] and use and result["warning"]:
            self.say(result["warning"])


def share(text: str) -> float:
    return float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)


def summary(result: Cascaded) -> Iterator[str]:
    if result["reason"]:
        yield result["reason"]
    else:
        yield f"New version: {result['version']}" + (f", subject {result['subject']}" if result["subject"] else "")
        yield (
            f"From a confidence of {result['threshold']:g}, {result['first']} settles {result['settled']:.1%} of "
            f"{counted(result['items'], 'distinct item')}."
        )
        yield (
            f"{result['differing']:.1%} of all items get another class. With 90% confidence, at most "
            f"{result['differing_at_most']:.1%} will on traffic like this."
        )
        yield f"Saving on these items, in USD: {figure(result['saving_usd'], 4)}"
        yield "It is in use." if result["in_use"] else f"To switch it on: eirel-judge use {result['version']}"
        yield result["warning"] or ""
    if result["cost_usd"] != 0:
        yield f"Cost in USD: {figure(result['cost_usd'], 4)}"
