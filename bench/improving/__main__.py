"""`python -m bench.improving [NAME ...]` prints each figure against its target."""

import sys

from bench.simulations.running import main

# Each with its module and its number of runs.
SIMULATIONS = {
    "summeval": ("tuning", 5),
    "noise": ("tuning", 60),
    "noisy_prompts": ("tuning", 20),
    "a_rule_to_learn": ("tuning", 5),
    "nq301": ("cascades", 5),
    "thresholds": ("cascades", 1000),
    "audits": ("cascades", 200),
}

if __name__ == "__main__":
    sys.exit(main(__package__, SIMULATIONS))
