"""The estimators by themselves, and a short run of each simulation in bench/decisions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.decisions import arrays, product
from eirel.values.arrays import positions
from evals.stats.difference import repeated_looks_z
from evals.stats.grouping import Cells, renumber
from evals.stats.prediction import Design, Opinion, predict
from evals.stats.scores import Groups

keys = st.lists(st.integers(0, 30) | st.integers(0, 2**40) | st.integers(0, 2**62), max_size=30)


@given(keys | st.lists(st.integers(0, 30)), st.lists(st.integers(-5, 40)))
def test_renumbering_agrees_with_numpy(given_keys, wanted):
    numbers = np.array(given_keys, dtype=np.int64)
    distinct, numbered = renumber(numbers)
    assert (distinct.tolist(), distinct[numbered].tolist()) == (sorted(set(given_keys)), given_keys)
    expected = [distinct.tolist().index(key) if key in given_keys else -1 for key in wanted]
    assert positions(distinct, np.array(wanted, dtype=np.int64)).tolist() == expected


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.integers(1, 120), st.sampled_from([0, 0.03, 0.5, 1]))
def test_any_traffic_gives_an_interval_within_the_scale(seed, size, labelled_share):
    rng = np.random.default_rng(seed)
    group, case, item = (rng.integers(0, most, 300) for most in (3, 40, size))
    gold, labelled = rng.integers(0, 3, size) / 2, np.flatnonzero(rng.random(size) < labelled_share)
    design = Design(size, labelled, np.flatnonzero(rng.random(size) < 0.7))
    predictions = predict(design, gold[labelled], [Opinion(rng.random(size))])
    groups = Groups(Cells.of(group, case, 3), item)
    with np.errstate(all="raise"):
        coverage = groups.coverage(rng.choice([0, 0.01, 0.5, 1], size), design)
        scores = groups.corrected(coverage, predictions, rng.random(3))
        low, high = scores.bounds()
    assert ((low >= 0) & (low <= scores.value) & (scores.value <= high) & (high <= 1)).all()
    if labelled_share == 1:
        assert scores.value == pytest.approx([gold[item[group == each]].mean() for each in range(3)])
        assert not scores.label_variance.any()


def test_a_random_walk_seldom_crosses_the_boundary_for_repeated_looks():
    steps = np.arange(1, 2001)
    z_scores = (np.random.default_rng(0).normal(size=(2000, 2000)).cumsum(axis=1) / np.sqrt(steps))[:, 19:].max(axis=1)
    assert np.mean(z_scores > 1.96) > 0.1
    assert 0.02 < np.mean(z_scores > repeated_looks_z(100)) < 0.05


def test_intervals_cover_across_the_simulated_worlds():
    assert np.mean([figure.value for figure in arrays.coverage(np.random.default_rng(0), 25)]) > 0.95


def test_intervals_cover_in_ordinary_use(db):
    covers = [figure.value for figure in product.ordinary_use(np.random.default_rng(0), 2) if figure.at_least]
    assert (len(covers), np.mean(covers) > 0.85) == (len(product.SITUATIONS) - 1, True)


def test_real_systems_are_scored_closely(db, shared_data):
    figures = [figure for figure in product.nq301(shared_data / "nq301", 2) if "error, in points" in figure.name]
    assert np.mean([figure.value for figure in figures]) < 3.5


@pytest.mark.parametrize("rising", [[5, 6, 7, 8], [5, 7, 8], [5, 8, 10**12]])
def test_positions_among_consecutive_dense_and_sparse_numbers(rising):
    wanted = [8, -1, 4, 5, 9, 6, 10**12, 0]
    expected = [rising.index(each) if each in rising else -1 for each in wanted]
    assert positions(np.array(rising), np.array(wanted)).tolist() == expected
