"""What `rank` and `versus` share. A pipeline reads their exit status, so every error must give 2 and nothing else."""

import traceback
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from typing import Any

from django.core.management import CommandError
from django.db import DatabaseError

from eirel.terminal import commands
from eirel.values.formats import counted
from evals.decisions.asking import MOST_LABELS
from evals.decisions.choosing import choose_subject
from evals.decisions.measures import Figure
from evals.decisions.packing import pack_traffic
from judges.models import Subject

ERROR = 2


class DecidingCommand(commands.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--subject", type=commands.name, default="", help="its id, or its judge or model")
        parser.add_argument("--metric", type=commands.name, default="")
        parser.add_argument("--segment", type=commands.name, default="")
        parser.add_argument("--since", help="only calls from this date or time on (ISO 8601, UTC)")
        parser.add_argument("--until", help="only calls before this one")
        parser.add_argument("--label", help="this label's share, in place of the score")
        parser.add_argument("--ask", action="store_true", help="have the queue ask for the labels that matter most")
        parser.add_argument("--labels", type=label_count, metavar="N", help="ask for this many; implies --ask")
        parser.add_argument("--json", action="store_true", help="print what the route gives")

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            error.returncode = ERROR
            raise
        except Exception:
            raise CommandError(f"An unexpected fault.\n{traceback.format_exc()}", returncode=ERROR) from None

    def subject_of(self, options: dict[str, Any]) -> Subject:
        subject = choose_subject(options["subject"], options["metric"], options["segment"])
        # It only saves later runs time, so a database that is busy or read-only must not stop this one.
        with suppress(DatabaseError):
            pack_traffic(subject)
        return subject

    def tell_of_ask(self, count: int) -> None:
        self.say(f"The queue asks for {counted(count, 'label')}, at /label/." if count else "No label was asked for.")


def label_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MOST_LABELS:
        raise ArgumentTypeError(f"must be a whole number from 1 to {MOST_LABELS}")
    return int(text)


def spelled(figure: Figure | None, sign: str = "") -> str:
    if figure is None:
        return "-"
    return f"{figure['value']:{sign}.3f} ({figure['low']:{sign}.3f} to {figure['high']:{sign}.3f})"
