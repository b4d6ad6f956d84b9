"""`tune` with a stand-in whose mistakes follow a rule."""

import json
import random

import pytest
from django.core.management import CommandError

from bench.improving.driving import judged, readings, result_of, run
from bench.improving.tuning import NOTE, ROUNDED, RULE, Learner, asks_for_a_redraft, labelled_figures
from evals.validation.parts import Part, part_of
from judges.definitions.catalogue import stored
from judges.definitions.rubrics import save_rubric
from judges.models import Item, Rubric, Subject
from tests.rig.provider import CALL_COST, completion, error

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def subject(local_provider):
    local_provider.respond = Learner(reads_rules=False)
    labelled_figures(random.Random(1), 120)
    local_provider.requests.clear()
    local_provider.calls = 0
    return Subject.objects.get().id


def test_examples_correct_the_rule_and_no_sealed_item_teaches(local_provider, subject):
    result = result_of("tune", subject, "--use")
    assert (result["improved"], result["in_use"], result["changes"][0]["kind"]) == (True, True, "examples")
    assert result["cost_usd"] == pytest.approx(local_provider.calls * CALL_COST)
    examples = stored(result["version"]).examples
    assert sum(each.content["answers"][0].startswith(ROUNDED) for each in examples) >= len(examples) / 2
    assert NOTE in {each.note for each in examples}
    sealed = {item.fields["question"] for item in Item.objects.all() if part_of(item.case) == Part.SEALED}
    for request in local_provider.requests:
        taught = request.prompt if asks_for_a_redraft(request) else request.body["messages"][0]["content"]
        assert not any(question in taught for question in sealed | {request.data("question") or "none?"})
    assert readings()[result["subject"]]["state"] == "promoted"
    (response,) = judged([{"question": "A new one?", "answers": [f"{ROUNDED} 7"], "expected_answer": "7"}])
    assert response["outcome"] == "correct"


def test_a_redraft_is_shown_as_a_difference(local_provider):
    local_provider.respond = Learner(reads_examples=False)
    save_rubric(Rubric(name="figures", metric="figures", labels=["pass", "fail"], rubric="Be exact."), "test")
    labelled_figures(random.Random(2), 120, "figures", "figures")
    subject = Subject.objects.get().id
    result = result_of("tune", subject)
    (change,) = result["changes"]
    assert (result["improved"], change["kind"]) == (True, "rubric")
    assert f"-Be exact.\n+{RULE}" in change["diff"]
    assert f"+{RULE}" in run("tune", subject)


def test_it_stops_at_the_budget_and_no_call_is_paid_for_twice(local_provider, subject):
    results = [result_of("tune", subject, "--budget", 0.05, "--use")]
    assert (results[0]["stopped_at_budget"], results[0]["improved"], results[0]["in_use"]) == (True, False, False)
    assert 0.045 < results[0]["cost_usd"] <= 0.05
    while results[-1]["stopped_at_budget"]:
        assert len(results) < 6
        results.append(result_of("tune", subject, "--budget", 0.05))
    calls = local_provider.calls
    assert result_of("tune", subject) == results[-1] | {"cost_usd": 0}
    assert results[-1]["improved"]
    assert local_provider.calls == calls == len({request.raw for request in local_provider.requests})


def test_a_model_that_cannot_redraft_still_gets_examples(local_provider, subject):
    learner = local_provider.respond
    local_provider.respond = lambda request: completion("Sure!") if asks_for_a_redraft(request) else learner(request)
    result = result_of("tune", subject)
    assert result["improved"]
    assert result["advice"] == ["Left out a redraft: the model wrote none that could be used."]
    assert result_of("tune", subject)["cost_usd"] == 0


def test_a_prompt_that_dodges_the_hard_items_is_not_picked(local_provider, subject):
    learner = local_provider.respond

    def respond(request):
        has_examples = "example_1" in request.body["messages"][0]["content"]
        dodges = has_examples and request.data("answer").startswith(ROUNDED)
        return completion(json.dumps({}), "content_filter") if dodges else learner(request)

    local_provider.respond = respond
    result = result_of("tune", subject)
    assert (result["improved"], result["version"]) == (False, None)
    assert "Left out examples: too many items got no verdict." in result["advice"]


def test_a_provider_without_credit_is_no_finding(local_provider, subject):
    local_provider.script(error(402))
    with pytest.raises(CommandError, match="out of credit"):
        run("tune", subject)
    local_provider.respond = Learner()
    assert result_of("tune", subject)["improved"]
