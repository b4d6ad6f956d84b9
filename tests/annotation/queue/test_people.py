"""What an annotator can do to the sample, and what they can learn from the queue."""

import random

import pytest

from annotation.labels.gold import GoldSet
from annotation.labels.skips import counted_skips, unskip
from annotation.models import Label, Pool, Skip
from annotation.pages.standstill import Standstill, explain
from annotation.queue.progress import progress_of
from annotation.queue.sample import Sample
from eirel.accounts.tokens import issue_token
from eirel.models import User
from judges.definitions.declarations import declare
from judges.definitions.scales import SKIPPED
from tests.annotation.queue.routes import claim, claimed, release, submit
from tests.rig.ledger import judge, label, name, number_of, subject, traffic, truth, work
from tests.rig.service import API

pytestmark = pytest.mark.django_db


def skip(client, *rows):
    return client.post(f"{API}/evals/annotation-queue/skip", {"skips": rows}, "application/json").json()


def sample():
    return Sample.of(Pool.objects.get())


def standstill(person):
    return explain(User.objects.get_or_create(username=person)[0], "starved_segments", "", [], progress_of())


def test_a_skip_is_recorded_and_its_item_goes_to_another_person(people):
    judge(truth(100))
    first, _ = claimed(people[0], 2)
    revision = Pool.objects.get().label_revision
    for _ in range(2):
        receipt = skip(people[0], {"req_id": first, "note": "Needs a chemist."}, {"req_id": "unknown"}, 7)
        assert (receipt["accepted"], [row["index"] for row in receipt["rejected"]]) == (1, [1, 2])
    assert list(Skip.objects.values_list("annotator", "note")) == [("person-0", "Needs a chemist.")]
    assert [row.is_skipped for row in sample().missing] == [True]
    assert Pool.objects.get().label_revision > revision
    assert first not in claimed(people[0], 5)
    assert claimed(people[1], 1) == [first]
    submit(people[1], {first: "wrong"})
    assert (sample().missing, len(sample().labelled)) == ([], 1)


def test_skipped_items_keep_the_queue_open_past_the_target():
    traffic(truth(300))
    work(lambda number: "correct", skips=lambda number: number % 5 == 0)
    missing = len(sample().missing)
    assert missing == progress_of()[0].missing > 0
    assert standstill("first") == Standstill.SKIPPED
    assert len(work(lambda number: "wrong", people=["third"])) == missing
    assert (sample().missing, standstill("first")) == ([], Standstill.ALL_DONE)


def test_a_person_can_ask_for_what_they_skipped(people):
    judge(truth(1))
    skip(people[0], {"req_id": claimed(people[0])[0]})
    assert claimed(people[0]) == []
    assert unskip(User.objects.get(username="person-0")) == 1
    assert claimed(people[0]) == [name(0)]


def test_a_skipped_hard_case_does_not_count(people):
    judge(truth(5), is_split=True)
    skip(people[0], *({"req_id": req_id} for req_id in claimed(people[0], strategy="hard_cases")))
    assert (sample().missing, claimed(people[0], strategy="hard_cases")) == ([], [])


def test_an_annotator_cannot_choose_the_gold_set(people):
    random.seed(0)
    judge(truth(1000))
    for person in people[:2]:
        submit(person, {name(number): "correct" for number in range(0, 400, 2)})
    assert (Label.objects.filter(source="volunteered").count(), sample().gold.items) == (400, [])
    offered = claimed(people[0], 100)
    assert len(sample().gold.items) < 3
    assert sample().missing == []
    submit(people[0], dict.fromkeys(offered, "wrong"))
    assert len(sample().labelled) == len(sample().gold.items) > 110


def test_an_admins_token_that_can_only_label_is_an_annotators(api, client):
    judge(truth(2))
    token = issue_token(User.objects.create(username="boss", role="admin"), "admin", ["quality:write"], actor="test")
    rows = [{"req_id": name(0), "label": "wrong"}, {"req_id": name(1), "label": "wrong", "annotator": "other"}]
    receipt = client.post(
        f"{API}/outcomes", {"outcomes": rows}, "application/json", HTTP_AUTHORIZATION=f"Bearer {token}"
    )
    assert ([row["index"] for row in receipt.json()["rejected"]], sample().gold.items) == ([1], [])
    submit(api(), {name(1): "wrong"})
    assert [item.req_id for item in sample().gold.items] == [name(1)]


def test_a_claim_reads_the_same_whatever_the_judge_said(people):
    seen = []
    for segment, verdicts in (("one", truth(20)), ("two", ["wrong"] + [""] * 19)):
        judge(verdicts, subject(segment=segment))
        submit(people[0], dict.fromkeys(claimed(people[0], 10, segment=segment), "correct"))
        seen.append(claim(people[0], 1, segment=segment)["items"][0]["priority_reason"])
    assert seen[0] == seen[1]
    assert "10 of 50" in seen[0]


def test_a_claim_gives_a_range_and_meanings_and_no_candidate_or_case(people):
    declare("tone", ["1", "5"], False, bounds=(1, 5), meanings={"5": "Warm"})
    judge(["4"], subject("tone"))
    traffic(["4"], subject("tone"), cases=["secret case"], candidates=["secret system"])
    (item,) = claim(people[0])["items"]
    assert item["metrics"] == [{"metric": "tone", "labels": ["1", "5"], "meanings": {"5": "Warm"}, "range": [1, 5]}]
    assert "secret" not in str(item)


def test_a_person_alone_stops_at_the_target_and_is_told_who_can_help():
    traffic(truth(200))
    assert len(work(lambda number: "correct", people=["first"], batch=7)) == 50
    assert standstill("first") == Standstill.NEEDS_ANOTHER_PERSON


def test_a_segment_of_abstentions_is_not_all_done():
    judge([""] * 3)
    assert standstill("first") == Standstill.ONLY_ABSTENTIONS


def test_an_undone_item_is_offered_again(people):
    judge(truth(100))
    offered = claimed(people[0], 3)
    submit(people[0], dict.fromkeys(offered, "correct"))
    submit(people[0], {offered[1]: "(withdrawn)"})
    release(people[0], offered)
    assert claimed(people[0], 1) == [offered[1]]


def test_a_tie_is_counted_and_offered_past_the_target(people):
    judge(truth(100))
    label("first", truth(60))
    label("second", ["wrong", *truth(25)[1:]])
    assert (progress_of()[0].ties, progress_of()[0].is_starved) == (1, False)
    assert list(map(number_of, claimed(people[0]))) == [0]
    submit(people[0], {name(0): "wrong"})
    assert (progress_of()[0].ties, len(GoldSet.of(Pool.objects.get()).admitted)) == (0, 60)


def test_skips_in_a_file_belong_to_its_sample_and_go_to_another_person(command, tmp_path):
    judge(truth(200))
    rows = [f"{name(number)},first,{SKIPPED if number < 20 else 'correct'}\n" for number in range(100)]
    (tmp_path / "labels.csv").write_text("item_id,annotator,label\n" + "".join(rows))
    command("import_labels", str(tmp_path / "labels.csv"))
    assert [(row.is_skipped, row.chance) for row in sample().missing] == [(True, 0.5)] * 20
    assert sum(not is_labelled for _, _, is_labelled in sample().picked) == 20
    assert work(lambda number: "correct", people=["first"]) == []
    assert set(range(20)) <= set(work(lambda number: "correct", people=["second"]))
    assert (sample().missing, [row.chance for row in sample().labelled]) == ([], [0.5] * 100)


def test_only_what_counts_against_certainty_is_listed_for_export(people):
    judge(truth(100), is_split=True)
    skipped, passed, labelled, _ = claimed(people[0], 4)
    skip(people[0], {"req_id": skipped, "note": "why"}, {"req_id": claimed(people[0], 1, "hard_cases")[0]})
    submit(people[0], {labelled: "correct"})
    assert [row[:3] for row in counted_skips()][-1] == (passed, "(passed over)", "")
    assert (skipped, "person-0", "why") in [row[:3] for row in counted_skips()]
    assert len(list(counted_skips())) == len(sample().missing)
