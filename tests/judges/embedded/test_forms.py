"""Model-labelled cases of each form of reference."""

import pytest

from judges.embedded import grade
from tests.judges.embedded.measure import figures, read_cases


@pytest.mark.parametrize(("question", "answer", "reference", "is_right"), read_cases("embedded"))
def test_case(question, answer, reference, is_right):
    assert (grade(question, answer, reference).outcome == "correct") == is_right


def test_no_wrong_development_case_is_accepted_and_no_sure_verdict_is_wrong():
    measured = figures(read_cases("embedded_development"))
    assert (measured["wrong_accepted"], measured["sure_and_right"]) == (0, 1)
    assert measured["right"] >= 0.99


@pytest.mark.parametrize("name", ["embedded_held_out", "embedded_held_out_chatty"])
def test_the_held_out_cases_meet_the_targets(name):
    measured = figures(read_cases(name))
    assert measured["right"] >= 0.95
    assert measured["wrong_accepted"] <= 0.02
    assert measured["sure_and_right"] >= 0.97


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        *[("Chile beat Peru", "Peru beat Chile"), ("Peru lost to Chile", "Peru beat Chile"), ("A ∪ B", "A ∩ B")],
        *[
            ("No es Lima, es Cusco.", "Lima"),
            ("不正确", "正确"),
            ("git restore .", "git checkout -- ."),
            ("B or C", "B"),
        ],
    ],
)
def test_what_it_cannot_tell_is_wrong_and_unsure(answer, reference):
    verdict = grade("Which?", answer, reference)
    assert verdict.outcome == "wrong"
    assert verdict.confidence <= 0.5


def test_a_claim_that_is_only_weighed_in_the_reasoning_is_not_made():
    assert grade("Capital?", "<think>Sydney?</think>Canberra", "Canberra", ["Sydney"]).outcome == "correct"


def test_each_line_of_a_reference_is_compared_in_its_own_form():
    reference = "Newton\n[1, 2]\nx^2 + 1"
    assert grade("Name all.", "Newton found [1,2], and then 1 + x².", reference).outcome == "correct"
    assert grade("Name all.", "Newton found [2,1], and then 1 + x².", reference).outcome != "correct"


def test_named_arguments_make_a_call_even_of_a_one_letter_function():
    assert grade("Call it.", "f(y=2, x=1)", "f(x=1, y=2)").outcome == "correct"
    assert grade("Call it.", "f(y=1, x=2)", "f(x=1, y=2)").outcome == "wrong"


@pytest.mark.parametrize("answer", ["K2", "Everest is higher than any other, K2 included."])
def test_a_name_with_digits_is_no_surer_than_other_names(answer):
    assert grade("Which mountain?", answer, "K2").confidence < 0.9


def test_an_ordinal_does_not_make_trivia_a_calculation():
    trivia = grade("How many teams won the cup in its first 6 seasons?", "Three.", "4")
    sum_ = grade("How many are 3 teams and 1 more?", "Three.", "4")
    assert (trivia.outcome, sum_.outcome) == ("wrong", "wrong")
    assert trivia.confidence < 0.9 <= sum_.confidence
