"""`python -m bench.simulations [NAME ...]` prints each figure against its target."""

import sys

from bench.simulations.running import main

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

if __name__ == "__main__":
    sys.exit(main(__package__, SIMULATIONS))
