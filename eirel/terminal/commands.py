"""The base of our management commands."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any, cast

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from eirel.db.migrating import prepare_database
from eirel.db.sql import first_line
from eirel.files.staging import Report
from eirel.files.writing import replacing
from eirel.runtime.interpreter import tune_interpreter
from eirel.values.inputs import MAX_NAME_LENGTH, storable, tidy_name
from eirel.values.problems import Problem


class Command(BaseCommand):
    """Works on a fresh database, and ends with a message rather than a traceback."""

    # The checks import every view, which takes longer than most commands do.
    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            self.prepare()
            tune_interpreter()
            return super().execute(*args, **options)
        except Problem as problem:
            raise CommandError(problem.detail) from None
        except OperationalError as error:
            raise CommandError(f"The database is busy or unreachable. {first_line(error)}") from None
        except BrokenPipeError:
            raise SystemExit(141) from None
        except OSError as error:
            raise CommandError(f"{error.filename or 'System error'}: {error.strerror}.") from None
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None

    def prepare(self) -> None:
        prepare_database()

    def say(self, message: str) -> None:
        """Progress and remarks, which stay out of the results on standard output."""
        self.stderr.write(message, style_func=str)

    @contextmanager
    def output(self, path: Path | None) -> Iterator[IO[str]]:
        if path:
            with replacing(path) as file:
                yield file
        else:
            stream = self.stdout._out
            if isinstance(stream, TextIOWrapper):
                stream.reconfigure(encoding="utf-8", newline="")
            yield cast(IO[str], stream)

    @contextmanager
    def progress(self) -> Iterator[Report]:
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:
            stages = {}

            def report(stage: str, done: int, total: int | None) -> None:
                if stage not in stages:
                    stages[stage] = bars.add_task(stage, total=total)
                bars.update(stages[stage], completed=done, total=total)

            yield report


class FileCommand(Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="CSV, TSV, JSON Lines or a JSON array")
        parser.add_argument("--prefix", type=name, default="", help="put before each item_id")


def name(text: str) -> str:
    """An argument that is stored, such as a segment."""
    if len(text) > MAX_NAME_LENGTH or storable(text) != text:
        raise ArgumentTypeError(f"must be UTF-8 text of at most {MAX_NAME_LENGTH} characters")
    return tidy_name(text)
