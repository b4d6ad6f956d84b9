from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from eirel.accounts.audit import COMMAND_LINE
from eirel.terminal import commands
from eirel.terminal.tables import plain, table
from eirel.values.formats import counted, json_text
from evals.decisions.asking import ask_for_versus
from evals.decisions.regressions import CaseAnswer, Listing, Regressions, WorseCase
from evals.decisions.study import Study
from evals.decisions.versus import Duel, Versus, VersusQuery, next_step
from evals.management.deciding import DecidingCommand, spelled

EXIT_STATUS = {"pass": 0, "fail": 1, "undecided": 3}
EXCERPT_LENGTH = 40


class Command(DecidingCommand):
    help = "Decides whether a candidate is worse than a baseline. Exits 0 (pass), 1 (fail), 3 (undecided) or 2 (error)."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("baseline", type=commands.name, help="the system in use")
        parser.add_argument("candidate", type=commands.name, help="the one that would replace it")
        parser.add_argument("--margin", help="how much worse still passes, in the score's units (2%% of the scale)")
        parser.add_argument("--limit", help="how many of the cases that got worse to list (20)")
        super().add_arguments(parser)

    def handle(self, *_: Any, **options: Any) -> None:
        asked, listing, subject = VersusQuery.read(options), Listing.read(options), self.subject_of(options)
        asks = {}
        if options["ask"] or options["labels"]:
            asks["asked"] = ask_for_versus(subject, asked, COMMAND_LINE, options["labels"])
            self.tell_of_ask(asks["asked"])
        duel = Duel(Study(subject), asked)
        document, found = duel.document(), Regressions(duel, listing.part)
        worse = found.describe(found.worse[: listing.limit], COMMAND_LINE)
        if options["json"]:
            self.stdout.write(json_text({**document, "worse_n": len(found.worse), "worse": worse, **asks}))
        else:
            self.stdout.write("\n".join(report(document, len(found.worse), worse)))
        self.stdout.flush()
        if status := EXIT_STATUS[document["decision"]]:
            raise SystemExit(status)


def report(document: Versus, worse_n: int, worse: list[WorseCase]) -> Iterator[str]:
    names = {"baseline": plain(document["baseline"]), "candidate": plain(document["candidate"])}
    cases = counted(document["cases"], "case")
    yield f"{document['decision']}: {names['candidate']} against {names['baseline']}, on {cases}"
    yield f"  difference  {spelled(document['difference'], '+')}"
    yield f"  judge alone {spelled(document['judge_difference'], '+')}"
    smallest = document["smallest_margin"]
    yield f"  margin      {document['margin']:g}" + (
        f" (it would pass at {smallest:g})" if smallest and smallest > document["margin"] else ""
    )
    for side, counts in document["sides"].items():
        if counts["cases_left_out"]:
            yield f"  Left out: {counted(counts['cases_left_out'], 'case')} that only {names[side]} answered."
    yield from filter(None, [document.get("refusal"), next_step(document)])
    if worse:
        yield f"\n{counted(worse_n, 'case')} got worse:"
        rows = [[case["question"] or case["case"], shown(case["baseline"]), shown(case["candidate"])] for case in worse]
        yield table(["question", *names.values()], [list(map(excerpt, row)) for row in rows])


def shown(answer: CaseAnswer) -> str:
    return answer["answer"] or f"({answer['label'] or answer['verdict'] or 'no verdict'})"


def excerpt(text: str | None) -> str:
    """An answer often ends with its conclusion."""
    line, half = " ".join((text or "").split()), EXCERPT_LENGTH // 2
    return line if len(line) <= EXCERPT_LENGTH else f"{line[:half]}…{line[1 - half :]}"
