"""The command line of a package of simulations."""

import argparse
import logging
import os
from collections.abc import Callable, Iterator
from importlib import import_module

import django
from django.core.management import call_command

from bench.simulations.figures import Figure


def main(package: str, simulations: dict[str, tuple[str, int]]) -> int:
    """Each simulation comes with its module in the package, and its number of runs."""
    parser = argparse.ArgumentParser(description="Print each simulated figure against its target.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all by default: {', '.join(simulations)}")
    parser.add_argument("--runs", type=int, help="the runs behind each figure")
    asked, missed = parser.parse_args(), 0
    if unknown := set(asked.names) - simulations.keys():
        parser.error(f"no simulation is called {unknown.pop()}")
    # These leave out the shell's own settings, and keep their database in a temporary folder.
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ.pop("TEST_POSTGRES_URL", None)
    django.setup()
    logging.disable(logging.INFO)
    call_command("migrate", verbosity=0)
    for name in asked.names or simulations:
        module, runs = simulations[name]
        simulation: Callable[[int], Iterator[Figure]] = getattr(import_module(f"{package}.{module}"), name)
        for figure in simulation(asked.runs or runs):
            print(figure, flush=True)
            missed += not figure.met
    return 1 if missed else 0
