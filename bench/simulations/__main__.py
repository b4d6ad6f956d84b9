"""`python -m bench.simulations [NAME ...]` prints each figure against its target."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Iterator
from importlib import import_module

import django
from django.core.management import call_command

from bench.simulations.figures import Figure

# Each with its module and its number of runs.
SIMULATIONS = {
    "kappa_coverage": ("intervals", 600),
    "uneven_coverage": ("intervals", 600),
    "difference_coverage": ("intervals", 1000),
    "accept_region": ("intervals", 500),
    "certification": ("certification", 200),
    "lucky_certification": ("certification", 200),
    "fresh_labels": ("certification", 400),
    "false_demotions": ("drift", 100),
    "a_year_of_looks": ("drift", 100),
    "caught_falls": ("drift", 300),
    "diagnoses": ("drift", 100),
    "changed_traffic": ("in_use", 200),
    "ordinary_use": ("in_use", 100),
    "through_the_queue": ("in_use", 100),
    "a_steady_year": ("in_use", 20),
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Print each simulated figure against its target.")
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
        simulation: Callable[[int], Iterator[Figure]] = getattr(import_module(f"{__package__}.{module}"), name)
        for figure in simulation(asked.runs or runs):
            print(figure, flush=True)
            missed += not figure.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
