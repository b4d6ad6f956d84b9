"""`python -m bench.decisions [NAME ...]` prints each figure against its target."""

import argparse
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import django
from numpy.random import Generator, default_rng

from bench.decisions import arrays
from bench.simulations.figures import Figure
from evals.demo.folder import environment_for

NQ301 = Path(__file__).resolve().parents[3] / "shared/data/nq301"
# Not the seed that the methods were tuned on, which was 0.
SEED = 2


def main() -> int:
    parser = argparse.ArgumentParser(description="Print each simulated figure against its target.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="all by default")
    parser.add_argument("--runs", type=int, help="the runs behind each figure")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--nq301", type=Path, default=NQ301, help="the folder of the NQ301 data set")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="eirel-bench-") as folder:
        simulations = _simulations(Path(folder), asked.nq301)
        if unknown := set(asked.names) - simulations.keys():
            parser.error(f"no simulation is called {unknown.pop()}. Choose from {', '.join(simulations)}")
        missed = 0
        for simulation, runs in map(simulations.__getitem__, asked.names or simulations):
            random.seed(asked.seed)
            for figure in simulation(default_rng(asked.seed), asked.runs or runs):
                print(figure, flush=True)
                missed += not figure.met
    return 1 if missed else 0


def _simulations(folder: Path, nq301: Path) -> dict[str, tuple[Callable[[Generator, int], Iterator[Figure]], int]]:
    """Each with its number of runs. Those that need a database get a new one, whatever the environment names."""
    environment = environment_for(folder)
    os.environ.clear()
    os.environ.update(environment, CELERY_BROKER_URL="memory://")
    django.setup()
    from bench.decisions import product  # noqa: PLC0415
    from eirel.db.migrating import prepare_database  # noqa: PLC0415

    prepare_database()
    return {
        "coverage": (arrays.coverage, 2000),
        "biased_judge": (arrays.biased_judge, 2000),
        "repeated_looks": (arrays.repeated_looks, 400),
        "renewed_asks": (arrays.renewed_asks, 600),
        "ordinary_use": (product.ordinary_use, 100),
        "asked_comparisons": (product.asked_comparisons, 40),
        **({"nq301": (lambda _, runs: product.nq301(nq301, runs), 100)} if nq301.is_dir() else {}),
    }


if __name__ == "__main__":
    sys.exit(main())
