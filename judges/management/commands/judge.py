from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from eirel.terminal import commands
from eirel.values.formats import counted
from judges.files.items import ItemOptions
from judges.files.judging import FileJudging
from judges.grading.calls import find_judge
from judges.provider.failures import JudgeFailure


class Command(commands.FileCommand):
    help = "Judges a file of items. Run again, it skips what this judge version has done."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--role", type=commands.name, default="eval", help="a role, or a rubric judge's name")
        parser.add_argument("--segment", type=commands.name, help="overrides the file's")
        parser.add_argument("--out", type=Path, help="JSON Lines (default: standard output)")

    def handle(self, *_: Any, file: Path, role: str, out: Path | None, **options: Any) -> None:
        if out and out.exists() and out.samefile(file):
            raise CommandError("--out would overwrite the file that is being judged.")
        try:
            with self.output(out) as stream, self.progress() as report:
                judging = FileJudging(find_judge(role), ItemOptions(options["segment"], options["prefix"]), report)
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
