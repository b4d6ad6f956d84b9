"""What `tune` and `cascade` share."""

import math
from argparse import ArgumentParser, ArgumentTypeError

from eirel.terminal import commands
from eirel.values.problems import NotFound
from evals.improving.asking import DEFAULT_BUDGET_USD
from judges.models import Subject


class ImprovingCommand(commands.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("subject", metavar="SUBJECT", type=commands.name, help="an id that `validate` lists")
        parser.add_argument(
            "--budget", type=dollars, default=DEFAULT_BUDGET_USD, metavar="USD", help="default: %(default)g"
        )
        parser.add_argument("--use", action="store_true", help="put the new version into use, if it qualifies")
        parser.add_argument("--json", action="store_true")

    def find(self, subject_id: str) -> Subject:
        if subject := Subject.objects.select_related("membership__pool").filter(id=subject_id).first():
            return subject
        raise NotFound(f"There is no subject {subject_id[:64]!r}. `validate` lists their ids.")


def dollars(text: str) -> float:
    if not 0 <= (amount := float(text)) < math.inf:
        raise ArgumentTypeError("must be a number of dollars, 0 or more")
    return amount
