from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.floors import Floors
from evals.validation.gate import Counts, assess
from evals.validation.promotion import Before, Happening, State, transition
from judges.definitions.subjects import SubjectKey
from tests.evals.stats.strategies import ratings_of

AGREEING = [[0, 0], [1, 1]] * 10
PASSING = Counts(ratings_of([[25, 0], [0, 25]]), overlap=AGREEING, is_pairwise=True, swap_pairs=30)


def assessed(floors=None, confusion=((25, 0), (0, 25)), **changes):
    return assess(replace(PASSING, ratings=ratings_of(confusion), **changes), floors or Floors())


def fired(floors=None, **changes):
    return [refusal["floor"] for refusal in assessed(floors, **changes).refusals]


def test_the_subject_id_of_the_worked_example():
    segment = "task_completion|tier=frontier|model=gpt-5|endpoint=chat"
    key = SubjectKey(
        "judge-task-completion", "claude-haiku-4-5", "1fc3923", "judge-v1+cfg15acf67", "task_completion", segment
    )
    assert key.id == "1d7a361adad5"


@pytest.mark.parametrize(
    ("changes", "floors"),
    [
        ({}, []),
        ({"confusion": [[25, 0], [0, 24]], "overlap": [], "swap_pairs": 0}, ["JudgeValidationMinN"]),
        ({"overlap": AGREEING[1:]}, ["IAAOverlapMinN"]),
        ({"swap_pairs": 29}, ["SwapSetMinPairs"]),
        ({"swap_pairs": 0, "is_pairwise": False}, []),
        ({"confusion": [[30, 10], [10, 30]]}, []),
        ({"confusion": [[29, 11], [10, 30]]}, ["JudgeKappaFloor"]),
        ({"overlap": AGREEING + [[0, 1]] * 8}, ["GoldSetIAAFloor"]),
        ({"swap_flips": 3}, []),
        ({"swap_flips": 4}, ["SwapFlipCeiling"]),
        ({"confusion": [[27, 0], [0, 27]], "abstained": 6}, []),
        ({"confusion": [[27, 0], [0, 27]], "abstained": 7}, [""]),
        ({"confusion": [[50, 0], [0, 0]], "overlap": [[0, 0]] * 20}, ["", ""]),
        (
            {"confusion": [[15, 15], [15, 15]], "overlap": [], "swap_flips": 9},
            ["IAAOverlapMinN", "JudgeKappaFloor", "SwapFlipCeiling"],
        ),
    ],
)
def test_each_floor_at_its_edge(changes, floors):
    assert fired(**changes) == floors


def test_a_value_exactly_on_a_raised_floor_passes():
    confusion = [[85, 15], [15, 85]]
    assert assessed(confusion=confusion).kappa == 0.7
    assert fired(Floors(judge_kappa_floor=0.7), confusion=confusion) == []
    assert fired(Floors(judge_kappa_floor=0.7000001), confusion=confusion) == ["JudgeKappaFloor"]


@pytest.mark.parametrize(
    ("confusion", "is_inconclusive"),
    [([[18, 7], [7, 18]], True), ([[10, 15], [15, 10]], False), ([[50, 0], [0, 0]], True), ([[25, 0], [0, 25]], False)],
)
def test_only_near_misses_and_undefined_figures_are_inconclusive(confusion, is_inconclusive):
    assert assessed(confusion=confusion).is_inconclusive is is_inconclusive


def by_the_table(state, happening, ever_promoted, another_is_promoted):
    """The state machine's table, row by row."""
    if happening is Happening.PASSED and not ever_promoted:
        return "promoted", "promoted"
    if happening is Happening.PASSED:
        return "promoted", "repromoted"
    if state == "promoted" and happening in {Happening.REFUSED, Happening.DRIFTED}:
        return "never_validated", "demoted"
    if happening is Happening.REFUSED:
        return state, "refused"
    if happening is Happening.FIRST_SEEN and another_is_promoted:
        return "version_changed", "reset_version_change"
    return state, None


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from([Happening.PASSED, Happening.REFUSED, Happening.DRIFTED])))
)
def test_the_state_machine_follows_its_table(steps):
    states, timelines, ever_promoted = {}, {}, False
    for version, happening in steps:
        for each in [happening] if version in states else [Happening.FIRST_SEEN, happening]:
            state, timeline = states.get(version, State.NEVER_VALIDATED), timelines.setdefault(version, [None])
            facts = (ever_promoted, State.PROMOTED in states.values())
            expected_state, expected_kind = by_the_table(state, each, *facts)
            if expected_kind == timeline[-1] and expected_kind in {"refused", "repromoted"}:
                expected_kind = None
            states[version], kind = transition(Before(state, timeline[-1], *facts), each)
            assert (states[version], kind) == (expected_state, expected_kind)
            timeline.extend([kind] if kind else [])
            ever_promoted |= states[version] is State.PROMOTED
    assert sum(timeline.count("promoted") for timeline in timelines.values()) == ever_promoted
