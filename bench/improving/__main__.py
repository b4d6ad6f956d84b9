"""`python -m bench.improving [NAME ...]` prints each figure against its target."""

import argparse
import logging
import os
import sys
from importlib import import_module

import django
from django.core.management import call_command

# Each with its module and its number of runs.
SIMULATIONS = {
    "summeval": ("tuning", 5),
    "noise": ("tuning", 200),
    "noisy_prompts": ("tuning", 40),
    "a_rule_to_learn": ("tuning", 10),
    "nq301": ("cascades", 5),
    "thresholds": ("cascades", 1000),
    "audits": ("cascades", 200),
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Print each figure against its target.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all by default: {', '.join(SIMULATIONS)}")
    parser.add_argument("--runs", type=int, help="the runs behind each figure")
    asked, missed = parser.parse_args(), 0
    if unknown := set(asked.names) - SIMULATIONS.keys():
        parser.error(f"no simulation is called {unknown.pop()}")
    # These leave out the shell's own settings, and keep their database in a temporary folder.
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ.pop("TEST_POSTGRES_URL", None)
    django.setup()
    logging.disable(logging.INFO)
    call_command("migrate", verbosity=0)
    for name in asked.names or SIMULATIONS:
        module, runs = SIMULATIONS[name]
        for figure in getattr(import_module(f"{__package__}.{module}"), name)(asked.runs or runs):
            print(figure, flush=True)
            missed += not figure.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
