"""`python -m bench.simulations [NAME ...]` prints each figure against its target."""

import argparse
import sys
from collections.abc import Callable, Iterator

from bench.simulations import certification, drift, intervals
from bench.simulations.figures import Figure

# Each with its number of runs.
SIMULATIONS: dict[Callable[[int], Iterator[Figure]], int] = {
    intervals.kappa_coverage: 1000,
    intervals.uneven_coverage: 1000,
    intervals.difference_coverage: 1000,
    intervals.accept_region: 1000,
    certification.certification: 300,
    certification.lucky_certification: 200,
    certification.fresh_labels: 300,
    drift.false_demotions: 200,
    drift.caught_falls: 300,
    drift.diagnoses: 200,
}


def main() -> int:
    by_name = {simulation.__name__: simulation for simulation in SIMULATIONS}
    parser = argparse.ArgumentParser(description="Print each simulated figure against its target.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all by default: {', '.join(by_name)}")
    parser.add_argument("--runs", type=int, help="the runs behind each figure")
    asked = parser.parse_args()
    if unknown := set(asked.names) - by_name.keys():
        parser.error(f"no simulation is called {unknown.pop()}")
    missed = 0
    for simulation in map(by_name.__getitem__, asked.names or by_name):
        for figure in simulation(asked.runs or SIMULATIONS[simulation]):
            print(figure, flush=True)
            missed += not figure.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
