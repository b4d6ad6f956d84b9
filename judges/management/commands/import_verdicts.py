from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from eirel.accounts.audit import COMMAND_LINE, audit
from eirel.terminal import commands
from judges.files.verdicts import import_verdicts


class Command(commands.FileCommand):
    help = "Imports the verdicts of judges that run elsewhere. All of the file is stored, or none of it."
    noun = "verdict"
    importer = staticmethod(import_verdicts)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--metric", type=commands.name, help="for rows that name none")

    def handle(self, *_: Any, file: Path, metric: str | None, prefix: str, **options: Any) -> None:
        with self.progress() as report:
            imported = self.importer(file, metric, prefix, report)
        audit(COMMAND_LINE, f"{self.noun}s_imported", added=imported.added)
        for remark in imported.remarks:
            self.say(remark)
        self.stdout.write(imported.describe(self.noun))
