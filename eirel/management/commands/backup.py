from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from eirel.db.backups import back_up
from eirel.terminal import commands


class Command(commands.Command):
    help = "Copies the embedded database to a new file. The service can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def prepare(self) -> None:
        """A backup neither makes a database nor migrates one."""

    def handle(self, *_: Any, file: Path, **options: Any) -> None:
        items = back_up(file)
        self.stdout.write(f"Wrote {file}, which holds {items:,} items.")
