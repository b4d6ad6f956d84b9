from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from eirel.accounts.audit import COMMAND_LINE
from eirel.terminal import commands
from eirel.values.inputs import storable
from judges.definitions.declarations import Statement, described
from judges.files.arguments import scale_argument
from judges.files.metrics import bounds_in, metric_name
from judges.ledger.redeclaring import redeclare


class Command(commands.Command):
    help = "Declares a metric's labels, range or meanings, or changes those of a known one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("metric", type=commands.name)
        parser.add_argument("--labels", type=_labels, default=[], help="in order, with commas: poor,fair,good")
        parser.add_argument("--scale", type=scale_argument, help="nominal, or a range such as 1-5")
        parser.add_argument("--pairs", action="store_true", help="it compares two answers")
        repeated: dict[str, Any] = {"type": _pair, "action": "append", "default": []}
        parser.add_argument("--meaning", metavar="LABEL=TEXT", help="judges and annotators read it", **repeated)
        parser.add_argument("--mirror", metavar="LABEL=LABEL", help="two labels that swap with the answers", **repeated)

    def handle(self, *_: Any, metric: str, labels: list[str], scale: str | None, **options: Any) -> None:
        bounds = bounds_in(scale) if scale else None
        meanings, mirrors = dict(options["meaning"]), dict(options["mirror"])
        said = Statement(labels, options["pairs"], bounds, bool(scale) and not bounds, meanings, mirrors)
        self.stdout.write(described(redeclare(metric_name(metric), said, COMMAND_LINE)))


def _labels(text: str) -> list[str]:
    return [commands.name(label) for label in text.split(",") if label.strip()]


def _pair(text: str) -> tuple[str, str]:
    label, equals, rest = storable(text).partition("=")
    if not equals:
        raise ArgumentTypeError("needs an = after the label")
    return label.strip(), rest.strip()
