import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management import CommandError

from annotation.files.importing import import_files
from eirel.accounts.audit import COMMAND_LINE
from eirel.terminal import commands
from evals.console.report import report_page
from evals.management.commands import validate
from evals.management.commands.demo import PACKAGES_FOLDER
from judges.files.arguments import add_reading_arguments, options_from
from judges.models import Subject

NO_VERDICTS = "These files hold no judge's verdicts. Add a file that does, or name them: --map verdict:NAME=COLUMN."
# Without these, nothing reaches the operator's database, workers or webhook.
OUTWARD = ("EIREL_DATABASE_URL", "EIREL_REDIS_URL", "EIREL_WEBHOOK_URL", "EIREL_CAPTURE_CONTENT")


class Command(validate.Command):
    help = "Reads items, labels and verdicts from files, validates each judge, and writes one self-contained page."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        add_reading_arguments(parser)
        parser.add_argument("--out", type=Path, default=Path("report.html"), help="default: %(default)s")
        parser.add_argument(
            "--store", action="store_true", help="keep the files in the ledger, and report on all of it"
        )
        super().add_arguments(parser)

    def run_from_argv(self, argv: list[str]) -> None:
        """Settings are read once, so a database that is thrown away needs a process of its own."""
        if self.create_parser(*argv[:2]).parse_args(argv[2:]).store:
            return super().run_from_argv(argv)
        with TemporaryDirectory(prefix="eirel-report-") as folder:
            scratch = {**dict.fromkeys(OUTWARD, ""), "EIREL_DATA_DIR": folder, "PYTHONPATH": str(PACKAGES_FOLDER)}
            command = [sys.executable, "-P", "-m", "config", "report", "--store", *argv[2:]]
            try:
                sys.exit(subprocess.run(command, env=os.environ | scratch).returncode)
            except KeyboardInterrupt:
                sys.exit(130)

    def handle(self, *_: Any, **options: Any) -> None:
        files, out = options["files"], options["out"]
        if not options["store"]:
            raise CommandError("Called from Python, it works on the ledger itself. Say so with store=True.")
        if out.resolve() in map(Path.resolve, files):
            raise CommandError("--out would overwrite a file that is being read.")
        commands.check_is_not_ours(out)
        with self.progress() as report:
            imports = import_files(files, options_from(options), COMMAND_LINE, report)
        for remark in (remark for imported in imports for remark in imported.remarks):
            self.say(remark)
        if not Subject.objects.exists():
            raise CommandError(NO_VERDICTS)
        try:
            super().handle(**options)
        except CommandError:
            self.write_page(out, report_page(imports))  # It says why a judge is not promoted.
            raise
        self.write_page(out, report_page(imports))

    def write_page(self, out: Path, page: str) -> None:
        with self.output(out) as stream:
            stream.write(page)
        self.say(f"Wrote {out}.")
