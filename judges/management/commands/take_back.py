from argparse import ArgumentParser
from typing import Any

from eirel.accounts.audit import COMMAND_LINE
from eirel.terminal import commands
from judges.ledger.imports import take_back


class Command(commands.Command):
    help = "Removes all that one import added. The labels and verdicts that it replaced stand again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("number", type=int, help="as `imports` lists it")

    def handle(self, *_: Any, number: int, **options: Any) -> None:
        self.stdout.write(take_back(number, COMMAND_LINE))
