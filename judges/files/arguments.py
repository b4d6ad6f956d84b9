"""The arguments of every command that reads a file."""

import gc
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import fields
from pathlib import Path
from typing import Any

from eirel.accounts.audit import COMMAND_LINE
from eirel.files.dates import ORDERS
from eirel.terminal import commands
from judges.files.mapping import Takes
from judges.files.metrics import bounds_in
from judges.files.sources import ImportOptions, Source
from judges.files.storing import Imported, import_source

FORMATS = "CSV, TSV, JSON, JSON Lines, .xlsx, Parquet, gzip, or the output of Inspect, promptfoo, Label Studio or Ragas"


def add_reading_arguments(parser: ArgumentParser, *, with_metrics: bool = True) -> None:
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        dest="maps",
        metavar="FIELD=COLUMN",
        help="how to read a column, or a dotted path in JSON. FIELD can be label:NAME, verdict:NAME or ignore",
    )
    parser.add_argument("--segment", type=commands.name, help="overrides the file's")
    parser.add_argument("--prefix", type=commands.name, default="", help="put before each item_id")
    if with_metrics:
        parser.add_argument("--metric", type=commands.name, help="for labels and verdicts that name none")
        parser.add_argument("--scale", type=scale_argument, help="for a new metric: nominal, or a range such as 0-100")
    parser.add_argument("--dates", choices=ORDERS, help="how to read a date such as 03/04/2026")
    parser.add_argument("--sheet", help="the workbook's sheet to read")


def options_from(options: dict[str, Any]) -> ImportOptions:
    given = {field.name: options[field.name] for field in fields(ImportOptions) if field.name in options}
    given["maps"] = tuple(options["maps"])
    return ImportOptions(**given)


def scale_argument(text: str) -> str:
    try:
        bounds_in(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    return text


class ImportCommand(commands.Command):
    takes: Takes

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help=FORMATS)
        add_reading_arguments(parser, with_metrics=bool(self.takes.kinds))
        parser.add_argument("--dry-run", action="store_true", help="check the file, and store nothing")

    def handle(self, *_: Any, file: Path, dry_run: bool, **options: Any) -> None:
        # A lot's rows make no cycles, and are freed long before this many have built up.
        gc.set_threshold(200_000)
        with self.progress() as report:
            imported = import_source(
                Source(file, options_from(options), self.takes), COMMAND_LINE, report, dry_run=dry_run
            )
        self.tell(imported)

    def tell(self, imported: Imported) -> None:
        for remark in imported.surprises:
            self.say(remark)
        self.stdout.write(imported.describe())
