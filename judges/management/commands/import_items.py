from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from eirel.accounts.audit import COMMAND_LINE, audit
from eirel.terminal import commands
from judges.files.items import ItemOptions, import_items


class Command(commands.FileCommand):
    help = "Imports items without judging them. All of the file is stored, or none of it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--segment", type=commands.name, help="overrides the file's")

    def handle(self, *_: Any, file: Path, segment: str | None, prefix: str, **options: Any) -> None:
        with self.progress() as report:
            imported = import_items(file, ItemOptions(segment, prefix), report)
        audit(COMMAND_LINE, "items_imported", added=imported.added)
        for remark in imported.remarks:
            self.say(remark)
        self.stdout.write(imported.describe("item"))
