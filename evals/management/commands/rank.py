from argparse import ArgumentParser
from typing import Any

from eirel.accounts.audit import COMMAND_LINE
from eirel.terminal import commands
from eirel.terminal.tables import table
from eirel.values.formats import json_text
from eirel.values.problems import Invalid
from evals.decisions.asking import ask_for_ranking
from evals.decisions.composites import composite_ranking, task_batch
from evals.decisions.ranking import Ranking, ranking
from evals.decisions.study import NO_CANDIDATES, Scope, Study
from evals.management.deciding import DecidingCommand, spelled

HEADINGS = ["rank", "candidate", "corrected", "judge", "calls", "labelled", "abstained", ""]


class Command(DecidingCommand):
    help = "Ranks the candidates by their scores, corrected by people's labels."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--batch", type=commands.name, help="rank this task batch on its composite (--metric composite: the latest)"
        )

    def handle(self, *_: Any, **options: Any) -> None:
        if options["batch"] or options["metric"] == "composite":
            if any(options[name] for name in ("since", "until", "label", "ask", "labels", "segment")):
                raise Invalid("A batch is ranked whole, and people label no composite. Leave out the other options.")
            document: Any = composite_ranking(task_batch(options["batch"] or ""))
        else:
            asked, subject = Scope.read(options), self.subject_of(options)
            asks = {}
            if options["ask"] or options["labels"]:
                asks["asked"] = ask_for_ranking(subject, asked, COMMAND_LINE, options["labels"])
                self.tell_of_ask(asks["asked"])
            document = {**ranking(Study(subject), asked), **asks}
        self.stdout.write(json_text(document) if options["json"] else report(document))


def report(document: Ranking) -> str:
    if not (candidates := document["candidates"]):
        return f"There is nothing to rank. {NO_CANDIDATES}"
    rows = [
        [
            "-".join(map(str, sorted({row["rank"]["low"], row["rank"]["high"]}))),
            row["candidate"],
            spelled(row["corrected"]),
            spelled(row["judge"]),
            row["calls"],
            row["labelled_n"],
            row["abstained_n"],
            row.get("refusal_code", ""),
        ]
        for row in candidates
    ]
    reasons = {row["refusal_code"]: row["refusal"] for row in candidates if "refusal_code" in row}
    notes = [f"{code}: {reason}" for code, reason in reasons.items()]
    if left_out := sum(row["left_out_n"] for row in candidates):
        notes.append(f"Calls left out, as most candidates did not answer their cases: {left_out:,}.")
    if document["subject"] and document["basis"] != "corrected":
        notes.append("Where there is no corrected score, the order is the judge's word. Run rank --ask, then label.")
    return "\n".join([table(HEADINGS, rows), *[""] * bool(notes), *notes])
