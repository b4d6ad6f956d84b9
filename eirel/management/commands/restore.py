from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from eirel.db.backups import restore
from eirel.terminal import commands


class Command(commands.Command):
    help = "Fills the embedded database from a backup. Stop the service first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard the data that is there")

    def prepare(self) -> None:
        """The database that is there may be damaged."""

    def handle(self, *_: Any, file: Path, replace: bool, **options: Any) -> None:
        restore(file, replace=replace)
        super().prepare()  # The backup may come from an earlier version.
        self.stdout.write(f"Restored {file}.")
