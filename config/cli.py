"""The installed commands."""

import os
import sys
from importlib.metadata import distributions

PACKAGES = {"annotation", "config", "eirel", "evals", "judges"}


def main(arguments: list[str] | None = None) -> None:
    refuse_shared_environment()
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    # Imported late, so that a clash is reported before it breaks an import.
    from django.core.management import execute_from_command_line  # noqa: PLC0415

    execute_from_command_line([sys.argv[0], *(sys.argv[1:] if arguments is None else arguments)])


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
