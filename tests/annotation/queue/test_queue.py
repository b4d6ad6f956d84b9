import random
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotation.labels.gold import GoldSet
from annotation.labels.pools import pool_id_of
from annotation.models import Lease, Pool
from annotation.queue.progress import progress_of, set_target
from eirel.models import AuditEvent
from judges.definitions.meanings import MEANINGS
from judges.models import Subject
from tests.annotation.queue.routes import CLAIM, claim, claimed, release, submit
from tests.rig.ledger import gold_set, judge, label, name, subject, truth


def expire_leases():
    Lease.objects.update(expires_at=timezone.now() - timedelta(seconds=1))


def admitted():
    return len(GoldSet.of(Pool.objects.get()).admitted)


@pytest.mark.parametrize("strategy", ["starved_segments", "hard_cases"])
def test_nothing_to_offer_is_an_empty_200(people, strategy):
    assert claim(people[0], strategy=strategy) == {"items": [], "lease_expires": ""}
    judge([""])
    assert claim(people[0], strategy=strategy, segment="unknown") == {"items": [], "lease_expires": ""}


def test_an_item_is_blind_and_audited(people):
    judge(["B"], subject("preference"), confidence=0.77, detail={"reason": "secret reason"})
    (item,) = claim(people[0])["items"]
    assert item.pop("req_ts").endswith("Z")
    assert item.pop("priority_reason").startswith("starved_segments")
    assert item == {
        "req_id": name(0),
        "segment": "default",
        "instruction": "question 0",
        "output": '["answer 0","rival 0"]',
        "metrics": [{"metric": "preference", "labels": ["A", "B", "tie"], "meanings": MEANINGS["preference"]}],
        "context": {"expected_answer": "reference"},
    }
    event = AuditEvent.objects.get(action="claim")
    assert (event.actor, event.detail["req_ids"]) == ("person-0", [name(0)])


def test_a_claim_is_capped_but_not_trimmed_to_the_shortfall(people):
    judge(truth(300))
    assert len(set(claimed(people[0], 10**30))) == 200


@pytest.mark.parametrize(
    ("body", "names"),
    [({"k": 0}, "k:"), ({"k": True}, "k:"), ({"strategy": "x"}, "'starved_segments' or 'hard_cases'")],
)
def test_bad_claims(people, body, names):
    response = people[0].post(CLAIM, {"k": 1, "strategy": "hard_cases"} | body, "application/json")
    assert (response.status_code, response.json()["code"]) == (400, "bad_request")
    assert names in response.json()["detail"]


@pytest.mark.parametrize("setting", ["ANNOTATION_QUEUE", "CAPTURE_CONTENT"])
def test_the_queue_can_be_absent(people, settings, setting):
    setattr(settings, setting, False)
    problem = people[0].post(CLAIM, {"k": 1, "strategy": "hard_cases"}, "application/json").json()
    assert (problem["status"], problem["code"]) == (404, "feature_absent")
    assert setting in problem["enable_hint"]


def test_a_lease_holds_until_it_expires_or_its_holder_releases_it(people):
    judge(truth(3))
    mine = claimed(people[0])
    submit(people[0], {mine[0]: "correct"})
    assert claimed(people[1]) == claimed(people[0]) == []
    assert (release(people[1], mine), release(people[0], [mine[1], "unknown"])) == ({"released": 0}, {"released": 1})
    assert claimed(people[1]) == [mine[1]]
    expire_leases()
    assert sorted(claimed(people[0])) == sorted(mine[1:])
    assert claimed(people[1]) == [mine[0]]


def test_a_late_label_is_kept(people):
    judge(truth(1))
    claimed(people[0])
    expire_leases()
    claimed(people[1])
    submit(people[0], {name(0): "wrong"})
    assert admitted() == 1


def test_the_thinnest_segment_goes_first_and_a_full_one_is_closed(people):
    for segment, labelled in (("thin", 2), ("thick", 30), ("full", 0)):
        judge(truth(70), subject(segment=segment))
        label("person-0", truth(labelled), segment=segment)
    gold_set(50, "full")
    assert [item["segment"] for item in claim(people[0])["items"]] == ["thin"] * 68 + ["thick"] * 40
    assert claimed(people[1], segment="full") == []
    set_target(pool_id_of(subject(segment="full")), 60)
    assert len(claimed(people[1], segment="full")) == 4 + 20


def test_tie_breaks_then_second_labels_then_new_items(people):
    judge(truth(100))
    label("first", truth(40))
    label("second", ["wrong", "correct", *truth(12)])
    offered = claim(people[0], 12)["items"]
    numbers = [int(item["req_id"].split("-")[1]) for item in offered]
    assert sorted(numbers[:2]) == [0, 1]
    assert all(14 <= number < 40 for number in numbers[2:8])
    assert all(number >= 40 for number in numbers[8:])
    assert len({item["priority_reason"] for item in offered}) == 1


def test_only_labelled_items_with_a_verdict_count(db):
    judge(truth(30) + [""] * 20)
    gold_set(50)
    assert [(pool.admitted, pool.overlap, pool.is_starved) for pool in progress_of()] == [(30, 20, True)]
    judge(truth(20), start=30)
    assert [(pool.admitted, pool.is_starved) for pool in progress_of()] == [(50, False)]


def test_a_metric_with_nothing_but_abstentions_draws_no_labels(people):
    judge([""] * 3)
    assert claimed(people[0]) == []
    judge(["correct"], start=3)
    assert len(claimed(people[0])) == 4


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Counts the steps of SQLite's virtual machine")
@pytest.mark.parametrize("strategy", ["starved_segments", "hard_cases"])
def test_the_work_of_a_claim_does_not_grow_with_the_ledger(people, strategy):
    def steps(segment, size):
        key = subject(segment=segment)
        judge(truth(4 * size), key, confidence=0.9)
        judge(truth(size), key, start=4 * size, confidence=0.9, is_split=True)
        label("first", truth(10), segment=segment)
        Subject.objects.update(accept_threshold=0.5)
        counted = []
        connection.connection.set_progress_handler(lambda: counted.append(1), 10)
        assert len(claimed(people[0], 45, strategy, segment=segment)) == 45
        connection.connection.set_progress_handler(None, 0)
        return len(counted)

    few = steps("small", 50)
    assert steps("large", 1000) < 2 * few


def test_segments_that_have_run_dry_hide_nothing_and_cost_no_query_each(people, django_assert_max_num_queries):
    for number in range(60):
        judge(["correct"], subject(segment=f"dry {number}"))
    assert len(claimed(people[1])) == 60
    for segment in ("new", "second", "tie", "own"):
        judge(["correct"], subject(segment=segment))
    label("first", ["correct"], segment="second")
    label("first", ["correct"], segment="tie")
    label("second", ["wrong"], segment="tie")
    label("person-0", ["correct"], segment="own")
    with django_assert_max_num_queries(40):
        assert sorted(claimed(people[0])) == ["new-0", "second-0", "tie-0"]


def test_giving_items_back_cannot_buy_other_ones(people):
    judge(truth(100))
    first = claimed(people[0], 5)
    release(people[0], first)
    assert claimed(people[0], 5) == first


def test_hard_cases_rank_abstentions_over_splits_and_offer_nothing_else(people):
    judge(truth(3), is_split=True)
    judge(["", "", ""], start=3)
    judge(["correct"], start=5)
    judge(truth(5), start=6, confidence=0.9)
    judge([""], start=11, failure="timeout")
    offered = claimed(people[0], strategy="hard_cases")
    assert (sorted(offered[:2]), sorted(offered[2:])) == ([name(3), name(4)], [name(0), name(1), name(2)])


def test_a_flip_is_a_hard_case_whichever_order_came_first(people):
    key = subject("preference")
    judge(["A", "A"], key)
    judge(["A", "B", "A", "B"], key, swapped=True)
    judge(["A", "A"], key, start=2)
    assert sorted(claimed(people[0], strategy="hard_cases")) == [name(1), name(3)]


def test_a_verdict_outside_the_accept_region_is_a_hard_case(people):
    judge(truth(2), confidence=0.8)
    judge(truth(2), start=2, confidence=0.6)
    judge(truth(1), start=4, confidence=0.9, is_split=True)
    Subject.objects.update(accept_threshold=0.8)
    offered = claimed(people[0], strategy="hard_cases")
    assert (sorted(offered[:2]), offered[2:]) == ([name(2), name(3)], [name(4)])


@pytest.mark.parametrize("picker", [0, 1], ids=["their own labeller", "somebody else"])
def test_hard_cases_are_admitted_only_when_the_random_pick_reaches_them(people, picker):
    judge(truth(3), is_split=True)
    submit(people[0], dict.fromkeys(claimed(people[0], strategy="hard_cases"), "correct"))
    submit(people[2], {name(0): "correct"})
    assert admitted() == 0
    expire_leases()
    assert claimed(people[0], strategy="hard_cases") == []
    assert len(claimed(people[picker])) == 3 * picker
    assert admitted() == 3


@pytest.mark.parametrize("seed", range(3))
def test_three_people_who_follow_the_queue_give_the_gate_all_it_needs(people, command, seed):
    chance, answers = random.Random(seed), truth(400)
    judge(answers)
    idle = 0
    while idle < 20:
        person = chance.choice(people)
        offered = claimed(person, chance.randint(1, 7))
        idle = 0 if offered else idle + 1
        right = {req_id: answers[int(req_id.split("-")[1])] for req_id in offered}
        submit(
            person,
            {req_id: word if chance.random() > 0.05 else chance.choice(answers) for req_id, word in right.items()},
        )
        release(person, offered)
    assert 50 <= admitted() < 70
    assert "promoted" in command("validate", "--require-promoted")
