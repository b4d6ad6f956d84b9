from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from eirel.terminal import commands
from eirel.values.formats import counted
from judges.files.arguments import FORMATS, add_reading_arguments, options_from
from judges.files.judging import FileJudging
from judges.grading.calls import find_judge
from judges.provider.failures import JudgeFailure


class Command(commands.Command):
    help = "Judges a file of items. Run again, it skips what this judge version has done."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help=FORMATS)
        add_reading_arguments(parser, with_metrics=False)
        parser.add_argument("--role", type=commands.name, default="eval", help="a role, or a rubric judge's name")
        parser.add_argument("--version", type=commands.name, default="", help="default: the judge's version in use")
        parser.add_argument("--reuse", action="store_true", help="repeat a stored verdict on the same content")
        parser.add_argument("--out", type=Path, help="JSON Lines (default: standard output)")

    def handle(self, *_: Any, file: Path, role: str, out: Path | None, **options: Any) -> None:
        if out and out.exists() and out.samefile(file):
            raise CommandError("--out would overwrite the file that is being judged.")
        try:
            with self.output(out) as stream, self.progress() as report:
                judge = find_judge(role, options["version"])
                judging = FileJudging(judge, options_from(options), report, reuse=options["reuse"])
                judging.run(file, stream)
        except JudgeFailure as failure:
            raise CommandError(f"{failure.detail} Finished verdicts are kept: run this again to go on.") from None
        for remark in judging.remarks:
            self.say(remark)
        cost = "unknown" if judging.cost_usd is None else f"${judging.cost_usd:.4f}"
        self.say(
            f"Judged {counted(judging.judged, 'item')}; {judging.skipped:,} already done. "
            f"Cost: {cost if judging.judged or judging.failed else '$0'}."
        )
        if judging.failed:
            raise CommandError(f"{counted(judging.failed, 'item')} got no verdict. Run this again to retry them.")
