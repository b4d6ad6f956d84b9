"""Times every route and command on loopback. docs/performance.md gives the method."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from bench import batches, console, ledger, routes, soak, stand_in, versions
from bench.decisions import speed
from bench.improving import speed as improving
from tests.rig.service import POSTGRES_URL

PARTS = {
    "routes": routes.run,
    "batches": batches.run,
    "ledger": ledger.run,
    "console": console.run,
    "decisions": speed.run,
    "versions": versions.run,
    "improving": improving.run,
    "soak": soak.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all but soak)")
    parser.add_argument("--peer", help=f"the URL of a judge service on loopback whose provider is {stand_in.URL}")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part named {unknown.pop()}")
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {'PostgreSQL' if POSTGRES_URL else 'SQLite'}")
    for part in arguments.parts or [part for part in PARTS if part != "soak"]:
        print(f"\n# {part}")
        with tempfile.TemporaryDirectory(prefix="eirel-bench-") as folder:
            PARTS[part](Path(folder), arguments.peer)


if __name__ == "__main__":
    main()
