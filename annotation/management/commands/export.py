from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.files.exporting import KINDS, export
from eirel.accounts.audit import COMMAND_LINE
from eirel.files.writing import FORMATS, format_of
from eirel.terminal import commands


class Command(commands.Command):
    help = "Writes items, labels or verdicts in the form that the imports read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("--out", type=Path, help="default: standard output")
        parser.add_argument("--format", choices=FORMATS, help="default: by the ending of --out, or jsonl")

    def handle(self, *_: Any, kind: str, out: Path | None, **options: Any) -> None:
        with self.output(out) as stream:
            stream.writelines(export(kind, options["format"] or format_of(out), COMMAND_LINE))
