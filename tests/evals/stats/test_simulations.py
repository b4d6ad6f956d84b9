"""Small versions of `python -m bench.simulations`."""

import json
from dataclasses import replace
from math import sqrt

import pytest

from bench import simulations
from bench.simulations import NQ301, Figure
from evals.stats.agreement import cohen_kappa
from evals.stats.tables import cross_tabulate

needs_nq301 = pytest.mark.skipif(not NQ301.is_dir(), reason=f"The NQ301 data set is not in {NQ301}")


def with_sampling_error(figure: Figure, runs: int) -> Figure:
    """The figure with its target eased by two standard errors, as a rate over few runs needs."""

    def eased(limit, direction):
        return None if limit is None else limit + direction * 2 * sqrt(limit * (1 - limit) / runs)

    return replace(figure, at_least=eased(figure.at_least, -1), at_most=eased(figure.at_most, 1))


@pytest.mark.parametrize(
    ("simulation", "runs", "options"),
    [
        (simulations.interval_coverage, 150, {}),
        (simulations.certification, 60, {}),
        (simulations.accept_region, 100, {}),
        (simulations.false_demotions, 30, {"days": 20}),
        (simulations.caught_falls, 30, {}),
        (simulations.diagnoses, 40, {"days": 20}),
        (simulations.other_intervals, 200, {}),
    ],
)
def test_simulated_figures_meet_their_targets(simulation, runs, options):
    figures = [with_sampling_error(figure, runs) for figure in simulation(runs, **options)]
    assert figures
    assert [str(figure) for figure in figures if not figure.met] == []


@needs_nq301
def test_nq301_figures_meet_their_targets():
    assert [str(figure) for figure in simulations.nq301(1000) if not figure.met] == []


@needs_nq301
@pytest.mark.parametrize("judge", ["gpt-4", "text-davinci-003", "BEM"])
def test_nq301_kappa_is_the_expected_one(judge):
    expected = json.loads((NQ301 / "expected.json").read_text())["judges"][judge]
    gold, judged, _ = simulations.read_nq301(NQ301, judge)
    assert len(gold) == expected["n"]
    kappa = cohen_kappa(cross_tabulate(2, gold, judged).tolist())
    assert float(kappa) == pytest.approx(expected["cohen_kappa"])
