from argparse import ArgumentParser
from typing import Any

from eirel.accounts.audit import COMMAND_LINE
from eirel.terminal import commands
from eirel.terminal.tables import plain
from judges.definitions.choices import find_version, use


class Command(commands.Command):
    help = "Switches a judge to a version, or rolls it back. Running processes follow with no restart."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="VERSION", type=commands.name, help="an id that `versions` lists")

    def handle(self, *_: Any, id: str, **options: Any) -> None:
        version = find_version(id)
        use(version, COMMAND_LINE)
        self.stdout.write(plain(f"{version.judge_id} now uses {version.id} ({version.model})."))
        if version.warning:
            self.stdout.write(version.warning)
