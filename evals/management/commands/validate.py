from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from eirel.terminal import commands
from eirel.terminal.tables import UNMEASURED, figure, interval, plain, table
from eirel.values.formats import counted, json_text
from evals.monitoring import webhooks
from evals.validation import readings
from evals.validation.promotion import State
from evals.validation.runs import validate
from judges.models import Subject

HEADINGS = ["subject", "judge", "model", "metric", "segment", "state", "kappa", "95% interval", "n", "alpha", "flips"]
NOTHING_YET = "No judge has given a verdict yet. Call a judge, or run judge or import_verdicts."


class Command(commands.Command):
    help = "Validates every subject now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print {judges, history, notes}")
        parser.add_argument("--require-promoted", action="store_true", help="exit 1 if any subject is unpromoted")

    def handle(self, *_: Any, json: bool, require_promoted: bool, **options: Any) -> None:
        validate(Subject.objects.all())
        judges = readings.collection()
        rows = judges["subjects"]
        if json:
            subjects = Subject.objects.in_bulk()
            history = [readings.history(subjects[row["subject"]["id"]]) for row in rows]
            self.stdout.write(json_text({"judges": judges, "history": history, "notes": [] if rows else [NOTHING_YET]}))
        elif rows:
            self.stdout.write(table(HEADINGS, map(summary, rows)))
            self.stdout.write("".join(map(refusals, rows)), ending="")
        else:
            self.stdout.write(NOTHING_YET)
        webhooks.deliver_due()
        unpromoted = sum(row["state"] != State.PROMOTED for row in rows)
        # An empty registry proves nothing, so it must not pass a pipeline's check.
        if require_promoted and (unpromoted or not rows):
            raise CommandError(f"Not promoted: {counted(unpromoted, 'subject')}." if rows else NOTHING_YET)


def summary(row: dict[str, Any]) -> list[object]:
    return [
        *(row["subject"][name] for name in ("id", "judge_id", "model", "metric", "segment")),
        f"{row['state']} ({row['assurance']})" if row["assurance"] else row["state"],
        figure(row.get("kappa")),
        interval(row["kappa_ci"]),
        row.get("validated_n", UNMEASURED),
        figure(row["iaa"]),
        figure(row.get("swap_flip")),
    ]


def refusals(row: dict[str, Any]) -> str:
    if not row["refusals"]:
        return ""
    lines = [f"\n{row['subject']['id']} ({plain(row['subject']['judge_id'])}) was refused:"]
    for refusal in row["refusals"]:
        numbers = (
            f"{refusal['floor']}: needs {refusal['need']:g}, has {refusal['have']:.4g}. " if refusal["floor"] else ""
        )
        lines.append(f"  {numbers}{refusal['text']}")
    return "\n".join(lines) + "\n"
