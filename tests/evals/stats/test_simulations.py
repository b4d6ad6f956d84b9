"""Small versions of `python -m bench.simulations`."""

from dataclasses import replace
from math import sqrt

import pytest

from bench.simulations import certification, drift, in_use, intervals
from bench.simulations.figures import Figure
from bench.simulations.judges import BALANCED, GRADED, MIXES


def with_sampling_error(figure: Figure, runs: int) -> Figure:
    """The figure with its target eased by two standard errors, as a rate over few runs needs."""

    def eased(limit, direction):
        return None if limit is None else limit + direction * 2 * sqrt(limit * (1 - limit) / runs)

    return replace(figure, at_least=eased(figure.at_least, -1), at_most=eased(figure.at_most, 1))


@pytest.mark.parametrize(
    ("simulation", "runs", "options"),
    [
        (intervals.kappa_coverage, 60, {"mixes": MIXES}),
        (intervals.uneven_coverage, 40, {}),
        (intervals.difference_coverage, 60, {"mixes": MIXES}),
        (intervals.accept_region, 30, {}),
        (certification.certification, 20, {"mixes": (BALANCED, GRADED)}),
        (certification.lucky_certification, 10, {"mixes": (BALANCED,)}),
        (certification.fresh_labels, 20, {"mixes": (BALANCED,)}),
        (drift.false_demotions, 20, {"days": 10}),
        (drift.caught_falls, 20, {}),
        (drift.diagnoses, 30, {"days": 10}),
    ],
)
def test_simulated_figures_meet_their_targets(simulation, runs, options):
    figures = [with_sampling_error(figure, runs) for figure in simulation(runs, **options)]
    assert figures
    assert [str(figure) for figure in figures if not figure.met] == []


@pytest.mark.django_db
def test_the_stories_of_ordinary_use_end_in_no_wrong_certification():
    figures = [
        *in_use.changed_traffic(1),
        *in_use.ordinary_use(1),
        *in_use.through_the_queue(1),
        *in_use.a_steady_year(1, weeks=4),
    ]
    assert [str(figure) for figure in figures if figure.at_most and not figure.met] == []
    assert len(figures) == 14
