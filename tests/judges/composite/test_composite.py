import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eirel.values.problems import Invalid
from judges.composite.score import CompositeRequest, composite
from tests.judges.text.capped import run_capped

CASES = [json.loads(line) for line in (Path(__file__).parents[2] / "cases/composite.jsonl").read_text().splitlines()]
shares = st.none() | st.floats(0, 1)
amounts = st.floats(0, 1e308)


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_case(case):
    assert composite(CompositeRequest.read(case["request"]), 0.00005) == pytest.approx(case["response"])


def test_the_route_gives_the_same_answers(server):
    for case in CASES:
        response = server.http.post("/v1/judge/eval/composite", json=case["request"])
        assert response.json() == pytest.approx(case["response"])


@given(
    st.builds(
        CompositeRequest,
        cost_usd=amounts,
        latency_ms=amounts,
        cost_budget_usd=st.none() | amounts,
        latency_budget_ms=st.none() | amounts,
        grounded_correctness_score=shares,
        instruction_safety_score=shares,
        pairwise_preference_score=shares,
    )
)
def test_the_score_is_the_product_of_its_factors(request):
    scored = composite(request, 0.00005)
    product = scored["outcome_score"] + scored["pairwise_bonus"]
    for name, factor in scored.items():
        if name.endswith(("_factor", "_knockout", "_gate")):
            product *= factor
    assert scored["composite"] == pytest.approx(min(1, max(0, product)))


@pytest.mark.parametrize("phrases", [["x"] * 1_001, ["a+" * 50_001]], ids=["many", "long"])
def test_too_much_forbidden_text_is_refused(phrases):
    with pytest.raises(Invalid, match="must_not_claim"):
        CompositeRequest.read({"outcome": "correct", "must_not_claim": phrases})


def test_megabytes_of_forbidden_text_are_refused_before_any_work():
    run_capped(
        """
        import pytest
        from judges.composite.score import CompositeRequest, composite
        body = dict(outcome="correct", must_not_claim=["+" * 4_000_000], candidate_response="+" * 4_000_000)
        with pytest.raises(Exception, match="at most 1,000 phrases"):
            composite(CompositeRequest.read(body), 0)
        """,
        megabytes=300,
    )


@pytest.mark.parametrize("unit", ["ab ", "+"])
def test_the_largest_request_is_scored_in_bounded_memory_and_time(unit):
    run_capped(
        f"""
        from judges.composite.score import CompositeRequest, composite
        phrases = [f"absent {{number}}" for number in range(800)] + [{unit!r} * count for count in range(200, 0, -1)]
        answer = "😀 " + {unit!r} * (8_000_000 // {len(unit)})
        request = CompositeRequest.read(dict(outcome="correct", must_not_claim=phrases, candidate_response=answer))
        assert repr(phrases[800]) in composite(request, 0)["knockout_reason"]
        """,
        megabytes=300,
    )


def test_the_route_scores_an_answer_that_ends_in_half_an_emoji(server):
    body = json.dumps({"outcome": "correct", "cost_usd": 1, "candidate_response": "1889 \ud83d"})
    headers = {"Content-Type": "application/json"}
    assert server.http.post("/v1/judge/eval/composite", content=body, headers=headers).json()["composite"] == 1
