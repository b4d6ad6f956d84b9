"""No answer makes the judge fail, stall or run code, and a reference is refused past its limits."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from eirel.values.problems import Invalid
from judges.embedded import check_reference, grade, is_quick
from judges.embedded.forms import solver
from tests.judges.text.capped import run_capped


@pytest.mark.parametrize("reference", ["line\n" * 1_000, "a | " * 501 + "b", "x" * 20_001], ids=len)
def test_a_reference_over_the_limits_is_refused(reference):
    with pytest.raises(Invalid, match=r"expected_answer: .* at most"):
        check_reference(reference)


def test_the_largest_inputs_take_bounded_memory_and_time():
    run_capped(
        """
        from judges.embedded import grade
        lines = "\\n".join(f"Station {number} lies near Town{number}" for number in range(500))
        assert grade("Where?", "Station 3 lies near Town3. " * 140, lines).outcome == "partial"
        for reference in ("Paris", "x^2+1", "[1, 2]", "B"):
            for answer in ("Paris (x+1, [B] " * 6_000, "<think></think>(" * 500_000, f"1{' ' * 99_000}x"):
                grade("Which?\\nA. Lyon\\nB. Nice", answer, reference)
        """,
        megabytes=300,
    )


def test_the_middle_of_a_long_answer_is_read():
    filler = "Rivers run to the sea. " * 1_000
    assert grade("Which city?", f"Paris. {filler} The answer is Lyon.\n{filler}", "Paris").outcome == "wrong"
    assert grade("Which city?", f"{filler} It is Paris. {filler}", "Paris").outcome == "correct"


def test_an_answer_too_long_to_read_is_never_correct():
    verdict = grade("Which city?", "Paris. " * 20_000, "Paris")
    assert (verdict.outcome, verdict.confidence, verdict.support) == ("wrong", 0, 0)


def test_a_long_reasoning_block_does_not_count_against_the_limit():
    assert grade("Which city?", f"<think>{'Lyon? ' * 50_000}</think>Paris", "Paris").outcome == "correct"


@pytest.mark.parametrize(
    ("answer", "reference"), [("1889", "1889"), ("x + 1", "1+x"), ("f(a=1)", "f(a=1)"), ("a_b", "a_b"), ("(B)", "B")]
)
def test_half_an_emoji_changes_nothing(answer, reference):
    assert grade("Which? \ud83d", f"{answer} \ud83d", reference, ["\udc00"]).outcome == "correct"


def test_sympy_stays_out_of_this_process():
    run_capped(
        """
        import sys
        from judges.embedded import grade
        assert grade("Expand it.", "1 + 2x + x^2", "(x+1)^2").outcome == "correct"
        assert "sympy" not in sys.modules
        """
    )


def test_mathematics_works_from_many_threads():
    def outcome(number):
        return grade("Simplify it.", f"{number} + x", "x + 3").outcome

    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(outcome, range(1, 6))] == ["wrong", "wrong", "correct", "wrong", "wrong"]


def test_a_formula_that_takes_too_long_is_given_up_and_harms_no_other(monkeypatch):
    start = time.monotonic()
    with monkeypatch.context() as patch:
        patch.setattr(solver, "SECONDS_PER_ANSWER", 0.3)
        verdict = grade("Simplify it.", r"\sqrt{9^{9^{9^{9}}}+1}", r"6\sqrt{3}")
    assert (verdict.outcome, verdict.confidence <= 0.5) == ("wrong", True)
    assert time.monotonic() - start < 60
    assert grade("Simplify it.", r"\sqrt{108}", r"6\sqrt{3}").outcome == "correct"


def test_the_algebra_process_cannot_evaluate_text(tmp_path):
    run_capped(
        f"""
        import io, runpy, sys, pytest, sympy
        sys.stdin = io.StringIO()
        runpy.run_path("judges/embedded/forms/algebra.py", run_name="__main__")
        with pytest.raises((TypeError, ValueError)):
            sympy.sympify("open({str(tmp_path / "ran")!r}, 'w')")
        """,
        megabytes=1_000,
    )
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("answer", "reference", "expected"),
    [
        ("Paris", "Paris", True),
        ("51", "51", True),
        ("2^6", "51", False),
        ("x", "x+1", False),
        ("a" * 9_000, "a", False),
    ],
    ids=range(5),
)
def test_only_short_work_without_algebra_is_quick(answer, reference, expected):
    assert is_quick(answer, reference) == expected
