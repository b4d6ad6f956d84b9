"""The sample's chances, its reach, and when the queue opens again."""

import random
from datetime import timedelta

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.labels.pools import pool_id
from annotation.models import Pool
from annotation.queue import copies, leases, population, sweeps
from annotation.queue.asks import ask, ask_for_new_cases, has_new_cases
from annotation.queue.progress import (
    ask_for_labels_since,
    ask_for_more_labels,
    plan_fresh_picks,
    progress_of,
    set_target,
)
from annotation.queue.sample import Sample
from eirel.models import AuditEvent, User
from judges.ledger.mirrors import Calls
from judges.models import Call, Item
from tests.rig.ledger import gold_set, label, number_of, subject, traffic, truth, work
from tests.rig.sampling import SITUATIONS, stated_share

pytestmark = pytest.mark.django_db
POOL = pool_id("outcome", "default")


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)


def right(number):
    return ("correct", "wrong")[number % 2]


def weeks_ago(weeks):
    return timezone.now() - timedelta(weeks=weeks)


def sample():
    return Sample.of(Pool.objects.get(id=POOL))


def pks():
    return np.array(Item.objects.order_by("id").values_list("id", flat=True))


def claimed(count, person="first", strategy="starved_segments"):
    user = User.objects.get_or_create(username=person)[0]
    return [number_of(item["req_id"]) for item in leases.claim(user, count, strategy).items]


def test_the_queue_stops_at_the_target_and_every_item_had_the_same_chance():
    traffic(truth(1000))
    assert len(set(work(right))) == 50
    found = sample()
    assert (len(found.labelled), found.missing, progress_of()[0].is_open) == (50, [], False)
    (chance,) = set(found.chances(pks()))
    assert 0.03 < chance < 0.07
    assert [row.chance for row in found.labelled] == pytest.approx([chance] * 50)


def test_a_pool_that_is_labelled_whole_is_a_census():
    traffic(truth(45), cases=[number // 3 for number in range(45)])
    work(right)
    assert set(sample().chances(pks())) == {1}


def test_new_traffic_is_beyond_reach_until_the_queue_has_sampled_it():
    traffic(truth(500))
    work(right)
    before = sample().chances(pks())
    traffic(truth(500), start=500)
    assert list(sample().chances(pks())) == [*before, *[0] * 500]
    plan_fresh_picks()
    assert progress_of()[0].is_starved
    fresh = work(right)
    assert min(fresh) >= 500
    assert 20 <= len(fresh) <= 30
    assert list(sample().chances(pks())[:500]) == list(before)
    assert sample().chances(pks()).min() > 0
    assert work(right) == []


def test_fresh_picks_do_not_pile_up_while_nobody_labels(django_assert_num_queries):
    traffic(truth(200))
    work(right)
    for start in range(200, 1000, 40):
        traffic(truth(40), start=start)
        plan_fresh_picks()
    traffic(truth(1), start=1000)
    with django_assert_num_queries(1):
        assert 30 <= progress_of()[0].fresh_short <= 50


def test_a_trickle_of_new_traffic_asks_for_nothing():
    traffic(truth(500))
    work(right)
    traffic(truth(5), start=500)
    assert work(right) == []


def test_one_label_on_a_flood_of_new_traffic_does_not_close_the_queue():
    traffic(truth(60))
    work(right, most=49, people=["first"])
    traffic(truth(3000), start=60)
    assert sum(number >= 60 for number in set(work(right))) >= 40


def test_each_recent_week_gets_its_fresh_labels(settings):
    settings.FRESH_LABELS_PER_WEEK = 7
    traffic(truth(2000), at=weeks_ago(10))
    work(right)
    for week in range(5):
        traffic(truth(10), start=2000 + 10 * week, at=weeks_ago(week))
    assert np.bincount([(number - 2000) // 10 for number in work(right)], minlength=5).tolist() == [7, 7, 7, 7, 0]


def test_a_target_of_0_closes_everything():
    traffic(truth(100), is_split=True)
    work(right, most=10, skips=lambda number: number % 3 == 0)
    set_target(POOL, 0)
    ask_for_more_labels(POOL, at_least=50)
    ask_for_more_labels(POOL)
    assert ask(Pool.objects.get(), pks(), np.ones(100), 10) == 0
    assert claimed(5, "third") == claimed(5, "third", "hard_cases") == []


def test_a_raise_is_audited():
    traffic(truth(200))
    work(right)
    ask_for_more_labels(POOL, reason="inconclusive")
    detail = AuditEvent.objects.get(action="target_set").detail
    assert (detail["was"], detail["target"], detail["reason"]) == (50, 100, "inconclusive")


def test_an_import_vouches_for_nothing_that_came_later_and_the_queue_asks_for_that():
    traffic(truth(600))
    gold_set(60)
    assert (set(sample().chances(pks())), progress_of()[0].is_open) == ({0.1}, False)
    traffic(truth(200), start=600, at=weeks_ago(0) - timedelta(seconds=5))
    assert list(sample().chances(pks())) == [0.1] * 600 + [0] * 200
    assert min(work(right)) >= 600
    assert sample().chances(pks()).min() > 0


@pytest.mark.parametrize("other", [{"at": weeks_ago(9)}, {"candidates": ["rival"] * 200}], ids=["week", "candidate"])
def test_an_import_vouches_only_for_the_weeks_and_candidates_that_it_touches(other):
    traffic(truth(600))
    traffic(truth(200), start=600, **other)
    gold_set(60)
    assert list(sample().chances(pks())) == [0.1] * 600 + [0] * 200
    assert min(work(right)) >= 600
    assert sample().chances(pks()).min() > 0


def test_dated_labels_do_not_vouch_for_calls_after_their_date(command, tmp_path):
    monday = weeks_ago(10) - timedelta(days=weeks_ago(10).weekday())
    traffic(truth(100), at=monday)
    traffic(truth(100), start=100, at=monday + timedelta(days=2))
    rows = "".join(f"default-{n},correct,{(monday + timedelta(days=1)).isoformat()}\n" for n in range(50))
    (tmp_path / "labels.csv").write_text(f"item_id,label,at\n{rows}")
    command("import_labels", str(tmp_path / "labels.csv"))
    assert list(sample().chances(pks())) == [0.5] * 100 + [0] * 100


def test_a_backdated_call_leaves_its_item_within_reach():
    traffic(truth(100))
    traffic(truth(100), at=weeks_ago(9))
    label("first", truth(50))
    assert set(sample().chances(pks())) == {0.5}


@pytest.mark.parametrize("situation", SITUATIONS)
def test_weighting_by_the_stated_chances_counts_the_traffic_right(situation):
    """`bench.sampling` makes enough runs to see a bias of a few percent."""
    assert np.mean([stated_share(SITUATIONS[situation], seed) for seed in range(12)]) == pytest.approx(1, abs=0.2)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Counts the steps of SQLite's virtual machine")
def test_the_work_of_planning_fresh_picks_does_not_grow_with_the_ledger(monkeypatch):
    monkeypatch.setattr(sweeps, "MOST_SORTED", 50)

    def steps(segment, size):
        key, counted = subject(segment=segment), []
        traffic(truth(size), key, at=weeks_ago(8))
        work(right, segment=segment)
        traffic(truth(size // 4), key, start=size)
        traffic(truth(30), key, start=2 * size, at=weeks_ago(1))
        connection.connection.set_progress_handler(lambda: counted.append(1), 10)
        assert len(leases.claim(User.objects.first(), 5, "starved_segments", segment).items) == 5
        connection.connection.set_progress_handler(None, 0)
        return len(counted)

    few = steps("small", 500)
    assert steps("large", 8000) < 2 * few


def test_a_second_import_is_a_cohort_of_its_own():
    traffic(truth(100))
    label("first", truth(50))
    traffic(truth(100), start=100)
    label("second", truth(20))
    assert sample().chances(pks())[-1] == 0
    label("first", truth(10), start=100)
    assert list(sample().chances(pks())) == [0.5] * 100 + [0.1] * 100


def import_labels(command, path, numbers):
    path.write_text("item_id,label\n" + "".join(f"default-{number},correct\n" for number in numbers))
    command("import_labels", str(path))


@pytest.mark.parametrize("other", [{"at": weeks_ago(9)}, {"candidates": ["rival"] * 500}], ids=["week", "candidate"])
def test_each_import_is_a_sample_of_what_it_touches(command, tmp_path, other):
    traffic(truth(500))
    traffic(truth(500), start=500, **other)
    import_labels(command, tmp_path / "first.csv", range(125))
    import_labels(command, tmp_path / "second.csv", range(500, 515))
    assert list(sample().chances(pks())) == pytest.approx([0.25] * 500 + [0.03] * 500)
    assert {row.chance for row in sample().labelled} == {0.25, 0.03}
    import_labels(command, tmp_path / "rest.csv", range(1000))
    assert set(sample().chances(pks())) == {1}


@pytest.mark.parametrize("labelled", [0, 1], ids=["the older", "the newer"])
@pytest.mark.parametrize("by_file", [True, False], ids=["two files", "two days"])
def test_a_stretch_that_a_random_sample_could_not_have_missed_is_beyond_reach(command, tmp_path, labelled, by_file):
    monday = weeks_ago(10) - timedelta(days=weeks_ago(10).weekday())
    for half in range(2):
        traffic(truth(300), start=300 * half, at=None if by_file else monday + timedelta(days=half))
        if by_file:
            Call.objects.filter(origin=None).update(origin_id=100 + half)
    import_labels(command, tmp_path / "labels.csv", range(300 * labelled, 300 * labelled + 60))
    assert [set(half) for half in sample().chances(pks()).reshape(2, -1)] == [{0.2}, {0}][:: 1 - 2 * labelled]
    assert {number // 300 for number in work(right, people=["(unnamed)"])} == {1 - labelled}


def test_a_much_called_item_is_picked_and_no_other_label_stands_for_it():
    traffic(truth(600))
    gold_set(60)
    traffic(["correct"], start=300, calls=[400])
    assert sample().chances(pks())[300] == 0
    assert work(right) == [300]
    assert sample().chances(pks())[300] == 1


def test_ids_with_one_content_share_their_chance():
    traffic(truth(100), cases=[min(number, 90) for number in range(100)], answers=["same"] * 100)
    label("first", truth(10))
    found = sample()
    assert len(set(found.contents(pks()))) == 91
    assert found.chances(pks())[[0, 90, 99]] == pytest.approx([0.1, 1 - 0.9**10, 1 - 0.9**10])


@pytest.mark.parametrize("most_read", [0, 2000])
def test_a_content_is_offered_once_whatever_its_ids(monkeypatch, most_read):
    monkeypatch.setattr(copies, "MOST_READ", most_read)
    texts = [max(0, number - 899) for number in range(1000)]
    traffic(truth(1000), cases=texts, answers=texts, at=weeks_ago(8))
    traffic(truth(1000), start=1000, cases=texts, answers=texts, at=weeks_ago(7))
    first = {texts[number % 1000] for number in set(work(right))}
    assert len(first) == len(sample().labelled) == 50
    traffic(truth(1000), start=2000, cases=texts, answers=texts)
    assert not first & {texts[number % 1000] for number in work(right)}
    assert sample().chances(pks()).min() > 0


@pytest.mark.parametrize(
    "cases", [[0] * 900 + [*range(1, 101)], [number % 40 for number in range(1000)]], ids=["one giant", "equal"]
)
def test_picks_are_spread_over_cases(cases):
    traffic(truth(1000), cases=cases)
    assert len({cases[number] for number in claimed(30)}) == 30


def test_one_label_for_each_metric_of_an_item_fills_all_its_pools():
    for metric in ("grounded_correctness", "instruction_safety"):
        traffic(["pass"] * 300, subject(metric), calls=[metric == "instruction_safety"] * 300)
    assert len(set(work(lambda number: "pass", batch=7))) == 50
    assert [(len(Sample.of(pool).labelled), Sample.of(pool).missing) for pool in Pool.objects.all()] == [(50, [])] * 2


def test_claiming_counts_for_nothing_and_passing_over_does():
    traffic(truth(300))
    offered = claimed(60)
    assert sample().missing == []
    label("first", ["correct"], start=offered[0])
    label("first", ["correct"], start=offered[4])
    assert [row.item for row in sample().missing] == list(pks()[offered[1:4]])
    assert progress_of()[0].missing == 3


def test_unused_picks_do_not_stand_before_newer_traffic():
    traffic(truth(100))
    held = [f"default-{number}" for number in claimed(100)]
    leases.release(User.objects.get(username="first"), held)
    traffic(truth(2000), start=100)
    assert sum(number >= 100 for number in set(work(right))) >= 40
    assert sample().missing == []


def test_an_ask_comes_first_follows_its_weights_and_is_replaced_by_the_next():
    traffic(truth(1000))
    pool, weights = Pool.objects.get(), np.where(np.arange(1000) < 100, 30.0, 1.0)
    assert ask(pool, pks(), weights[::-1], 80) == ask(pool, pks(), weights, 80) == 80
    done = work(right, people=["first"])
    assert (len(done), progress_of()[0].asked) == (80, 0)
    assert sum(number < 100 for number in done) > 50
    chances = sample().chances(pks())
    assert chances[0] == pytest.approx(30 * chances[-1])
    ask(pool, pks()[500:], np.ones(500), 20)
    assert min(work(right, people=["first"])) >= 500
    assert (sample().chances(pks()) >= chances).all()


def test_labels_on_new_cases():
    traffic(truth(300), cases=[number // 10 for number in range(300)])
    work(right)
    pool, spent = Pool.objects.get(), {str(case) for case in range(25)}
    assert (has_new_cases(pool, spent), has_new_cases(pool, {*map(str, range(30))})) == (True, False)
    assert ask_for_new_cases(pool, spent, 10) == 10
    assert min(work(right)) >= 250


def test_items_after_a_change_can_be_made_to_meet_the_floors_alone():
    traffic(truth(1000), at=weeks_ago(9))
    traffic(truth(100), start=1000, at=weeks_ago(7))
    work(right)
    ask_for_labels_since(POOL, weeks_ago(8))
    work(right)
    recent = [item for item in sample().gold.items if number_of(item.req_id) >= 1000]
    assert (len(recent), sum(len(item.votes) > 1 for item in recent)) == (50, 20)


def test_reading_writes_nothing():
    traffic(truth(300))
    gold_set(60)
    traffic(truth(300), start=300)
    plan_fresh_picks()
    traffic(truth(1), start=600)
    with CaptureQueriesContext(connection) as queries:
        assert (progress_of()[0].is_starved, len(sample().labelled)) == (True, 60)
    assert {each["sql"].split()[0] for each in queries} == {"SELECT"}


def test_a_kept_population_grows_into_what_a_fresh_read_gives():
    traffic(["pass"] * 50, subject("instruction_safety"))
    traffic(truth(100), start=50)
    pool = Pool.objects.get(id=POOL)
    first = population.population_of(pool)
    traffic(truth(70), calls=[number % 3 for number in range(70)])
    grown, fresh = (
        population.population_of(pool),
        population.Population.of(population.PoolEntries(POOL).read(), Calls(pool.segment).read()),
    )
    assert grown.lineage[0] is first.lineage[0]
    assert grown is population.population_of(pool)
    for name in ("contents", "cases", "calls", "twins"):
        assert list(getattr(grown, name)) == list(getattr(fresh, name))
    assert sorted(zip(grown.call_ids, grown.callers, strict=True)) == sorted(
        zip(fresh.call_ids, fresh.callers, strict=True)
    )


def test_an_earlier_sample_is_extended_to_what_a_fresh_read_gives():
    same_twice = {"cases": [number % 150 for number in range(200)], "answers": ["same"] * 200}
    traffic(truth(200), **same_twice)
    label("first", truth(10))
    work(right)
    earlier = sample()
    traffic(truth(200), start=190, **same_twice)
    extended = Sample.of(Pool.objects.get(), earlier)
    population._kept.clear()
    fresh = sample()
    assert extended.gold is earlier.gold
    assert list(extended.population.twins) == list(fresh.population.twins)
    assert extended.chances(pks()) == pytest.approx(fresh.chances(pks()))
    assert sorted(extended.picked) == sorted((row.item, row.case, True) for row in fresh.labelled)
    label("first", truth(1), start=300)
    assert len(Sample.of(Pool.objects.get(), fresh).labelled) == len(fresh.labelled) + 1
