"""The base of our management commands."""

from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any, cast

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError, connection
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from eirel.db.migrating import prepare_database
from eirel.db.sql import first_line
from eirel.files.staging import Report
from eirel.files.writing import replacing
from eirel.runtime.demo_marker import MARKER
from eirel.runtime.interpreter import tune_interpreter
from eirel.values.inputs import MAX_NAME_LENGTH, storable, tidy_name
from eirel.values.problems import Invalid, Problem

DATA_FILES = ("*.sqlite3*", "*.lock", "secret_key", "admin_password", "broker", "uploads", MARKER)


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

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        """A command's own --version replaces Django's."""
        return super().create_parser(prog_name, subcommand, **{"conflict_handler": "resolve", **options})

    def prepare(self) -> None:
        prepare_database()

    def say(self, message: str) -> None:
        """Progress and remarks, which stay out of the results on standard output."""
        self.stderr.write(message, style_func=str)

    @contextmanager
    def output(self, path: Path | None) -> Iterator[IO[str]]:
        if path:
            check_is_not_ours(path)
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


def check_is_not_ours(path: Path) -> None:
    """By what the path leads to, so that a link is no way round it."""
    target, database = path.resolve(), Path(connection.settings_dict["NAME"]).resolve()
    if target.is_relative_to(settings.DATA_DIR):
        first = target.relative_to(settings.DATA_DIR).parts[:1]
        is_ours = not first or any(fnmatch(first[0].lower(), pattern) for pattern in DATA_FILES)
    else:
        is_ours = False
    if connection.vendor == "sqlite" and target.parent == database.parent:
        is_ours = is_ours or target.name == database.name or target.name.startswith(f"{database.name}-")
    if is_ours or (target.is_file() and _is_a_database(target)):
        raise Invalid(f"--out would overwrite {target}, which is a database or one of the service's own files.")


def _is_a_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def name(text: str) -> str:
    """An argument that is stored, such as a segment."""
    if len(text) > MAX_NAME_LENGTH or storable(text) != text:
        raise ArgumentTypeError(f"must be UTF-8 text of at most {MAX_NAME_LENGTH} characters")
    return tidy_name(text)
