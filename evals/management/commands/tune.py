from collections.abc import Iterator
from typing import Any

from eirel.accounts.audit import COMMAND_LINE
from eirel.terminal.tables import figure, plain
from eirel.values.formats import counted, json_text
from evals.improving.asking import asking
from evals.improving.tuning import Tuned, tune
from evals.management.improving import ImprovingCommand


class Command(ImprovingCommand):
    help = "Fits a better version of a judge to the open labels, and tests it once on the sealed ones."

    def handle(self, *_: Any, subject: str, budget: float, use: bool, json: bool, **options: Any) -> None:
        found = self.find(subject)
        with self.progress() as report, asking(budget, report) as asker:
            result = tune(found, asker, COMMAND_LINE, put_into_use=use)
        self.stdout.write(json_text(result) if json else "\n".join(map(plain, summary(result))))


def summary(result: Tuned) -> Iterator[str]:
    if result["tried"]:
        yield f"Change in κ on {counted(result['open_n'], 'open item')}, by cross-validation:"
        yield from (f"  {each['gain']:+.3f}  {each['name']}" for each in result["tried"])
    if result["version"]:
        yield f"New version: {result['version']}" + (f", subject {result['subject']}" if result["subject"] else "")
    for change in result["changes"]:
        yield from (f"  {line}" for line in [change["text"], *change.get("diff", "").splitlines()])
    if result["version"] and (gain := result["gain"]):
        yield (
            f"On {counted(result['sealed_n'], 'sealed item')}, "
            f"κ {figure(result['before'])} → {figure(result['after'])}: "
            f"{gain['value']:+.3f} (95% interval {gain['low']:+.3f} to {gain['high']:+.3f})."
        )
    if not result["improved"]:
        yield "Not shown to be better."
    else:
        yield (
            "Improved, and in use." if result["in_use"] else f"Improved. To switch: eirel-judge use {result['version']}"
        )
    yield from result["advice"]
    yield f"Cost in USD: {figure(result['cost_usd'], 4)}"
