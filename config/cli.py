"""The installed commands."""

import os
import sys
import traceback
from importlib.metadata import distributions

PACKAGES = {"annotation", "config", "eirel", "evals", "judges"}
# Pipelines act on their exit codes, in which 1 is a decision. Python would also exit with 1 on a fault.
DECIDING_COMMANDS = {"rank", "versus"}


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        run(arguments)
    except (Exception, SystemExit) as error:
        is_message = isinstance(error, SystemExit) and isinstance(error.code, str)
        if DECIDING_COMMANDS.isdisjoint(arguments[:1]) or not (is_message or isinstance(error, Exception)):
            raise
        print(error if is_message else traceback.format_exc(), file=sys.stderr)
        sys.exit(2)


def run(arguments: list[str]) -> None:
    refuse_shared_environment()
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    # Imported late, so that a clash is reported before it breaks an import.
    from django.core.management import execute_from_command_line  # noqa: PLC0415

    execute_from_command_line([sys.argv[0], *arguments])


def serve() -> None:
    main(["serve", *sys.argv[1:]])


def refuse_shared_environment() -> None:
    for distribution in distributions():
        record = distribution.read_text("RECORD") or ""
        owned = sorted(name for name in PACKAGES if f"\n{name}/" in f"\n{record}")
        if owned and distribution.name.replace("_", "-") != "eirel-judge":
            sys.exit(
                f"eirel-judge needs an environment of its own: the distribution {distribution.name!r} also "
                f"owns the package {owned[0]!r}. Install eirel-judge in a new virtual environment."
            )
