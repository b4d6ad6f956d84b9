from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from eirel.terminal import commands
from eirel.terminal.tables import UNMEASURED, figure, interval, plain, table
from eirel.values.formats import counted, json_text
from evals.improving.auditing import audit_cascades
from evals.improving.following import catch_up
from evals.monitoring import webhooks
from evals.validation import readings
from evals.validation.history import history
from evals.validation.promotion import State
from evals.validation.readings import Reading, Readings
from evals.validation.runs import validate
from judges.ledger.imports import wait_for_imports
from judges.models import Subject

HEADINGS = ["subject", "judge", "model", "metric", "segment", "state", "kappa", "95% interval", "n", "alpha", "flips"]
NOTHING_YET = "No judge has given a verdict yet. Call a judge, or run judge or import_verdicts."


class Command(commands.Command):
    help = "Validates every subject now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print {judges, history, notes}")
        parser.add_argument("--require-promoted", action="store_true", help="exit 1 if any subject is unpromoted")

    def handle(self, *_: Any, json: bool, require_promoted: bool, **options: Any) -> None:
        wait_for_imports()
        # Where no worker runs, nothing else does these.
        audit_cascades()
        catch_up()
        validate(Subject.objects.all())
        judges = readings.collection()
        rows = judges["subjects"]
        if json:
            self.write_json(judges)
        elif rows:
            self.stdout.write(table(HEADINGS, map(summary, rows)))
            self.stdout.write("".join(map(explanation, rows)), ending="")
        else:
            self.stdout.write(NOTHING_YET)
        webhooks.deliver_due()
        unpromoted = sum(row["state"] != State.PROMOTED for row in rows)
        # An empty registry proves nothing, so it must not pass a pipeline's check.
        if require_promoted and (unpromoted or not rows):
            raise CommandError(f"Not promoted: {counted(unpromoted, 'subject')}." if rows else NOTHING_YET)

    def write_json(self, judges: Readings) -> None:
        """One subject's history at a time, so that memory does not grow with their number."""
        subjects, rows = Subject.objects.in_bulk(), judges["subjects"]
        self.stdout.write(f'{{"judges":{json_text(judges)},"history":[', ending="")
        for place, row in enumerate(rows):
            self.stdout.write("," * bool(place) + json_text(history(subjects[row["subject"]["id"]])), ending="")
        self.stdout.write(f'],"notes":{json_text([] if rows else [NOTHING_YET])}}}')


def summary(row: Reading) -> list[object]:
    subject = row["subject"]
    return [
        *(subject["id"], subject["judge_id"], subject["model"], subject["metric"], subject["segment"]),
        f"{row['state']} ({row['assurance']})" if row["assurance"] else row["state"],
        figure(row.get("kappa")),
        interval(row["kappa_ci"]),
        row.get("validated_n", UNMEASURED),
        figure(row["iaa"]),
        figure(row.get("swap_flip")),
    ]


def explanation(row: Reading) -> str:
    name = f"{row['subject']['id']} ({plain(row['subject']['judge_id'])})"
    if row["assurance_detail"]:
        return f"\n{name} is {row['assurance']}:\n  {row['assurance_detail']}\n"
    if not row["refusals"]:
        return ""
    lines = [f"\n{name} was refused:"]
    for refusal in row["refusals"]:
        numbers = (
            f"{refusal['floor']}: needs {refusal['need']:g}, has {refusal['have']:.4g}. " if refusal["floor"] else ""
        )
        lines.append(f"  {numbers}{refusal['text']}")
    return "\n".join(lines) + "\n"
