"""Labels that may have shaped a version cannot validate it."""

import random
from dataclasses import replace

import pytest

from annotation.models import Label
from evals.validation.parts import Part, part_of, spent_cases
from evals.validation.quotes import plain, quoted_cases
from evals.validation.readings import find_subject
from judges.definitions.catalogue import remember
from judges.definitions.environment import configured
from judges.definitions.kinds import EVAL
from tests.evals.validation.asking import JUDGES, validate
from tests.rig.ledger import gold_set, label, subject, traffic, truth, with_errors, work

CASES = [f"What is fact number {number}?" for number in range(400)]
OPEN = [number for number in range(200) if part_of(CASES[number]) is Part.OPEN]
SEALED = sorted(set(range(200)) - set(OPEN))
TUNED = replace(subject(), prompt_sha="tuned")


@pytest.fixture
def first(admin):
    """Of 200 labelled items, it is wrong on 40."""
    random.seed(0)
    traffic(with_errors(truth(200), 40), cases=CASES)
    gold_set(200)
    assert validate(admin, subject().id)["spent_n"] == 0
    return subject().id


def rejudged(admin, key, count=200):
    return validate(admin, traffic(truth(count), key, cases=CASES, calls=[0] * count))


def own(version):
    return remember(version).subject("outcome", "default")


@pytest.fixture
def built_in(settings):
    settings.JUDGE_BASE_URL, settings.JUDGE_MODEL = "http://127.0.0.1/never-called", "m"
    return configured(EVAL)


def test_a_third_of_all_cases_is_open_for_ever():
    assert sum(part_of(str(number)) is Part.OPEN for number in range(9000)) == pytest.approx(3000, abs=150)
    assert "".join(part_of(str(number))[0] for number in range(12)) == "sososossosoo"


def test_reading_all_disagreements_spends_every_label_for_later_prompts_only(admin, first):
    earlier = replace(subject(), prompt_sha="earlier")
    rejudged(admin, earlier)
    assert admin.get(f"{JUDGES}/{first}/disagreements").json()["total"] == 40
    row = rejudged(admin, TUNED)
    assert (row["state"], row["spent_n"], "kappa" in row) == ("version_changed", 200, False)
    assert "New cases are needed" in row["refusals"][0]["text"]
    for key in (subject(), earlier, subject(model="m2"), subject(judge="named after m3", model="m3")):
        assert (rejudged(admin, key)["spent_n"], rejudged(admin, key)["validated_n"]) == (0, 200)


def test_a_new_judge_that_names_no_prompt_is_certified_only_on_unread_cases(admin, first):
    old, new = (replace(subject(judge=name), prompt_sha="") for name in ("old", "new"))
    rejudged(admin, old)
    admin.get(f"{JUDGES}/{first}/disagreements")
    assert rejudged(admin, replace(old, model="m2"))["assurance"] == "certified"
    row = rejudged(admin, new)
    assert (row["assurance"], row["kappa_lower_bound"], "prompt_sha" in row["assurance_detail"]) == (
        "provisional",
        None,
        True,
    )
    traffic(truth(100), new, start=200, cases=CASES[200:])
    label("first", truth(100), start=200)
    assert validate(admin, new.id)["assurance"] == "certified"


def test_the_open_part_leaves_the_sealed_one_to_certify(admin, first):
    shown = admin.get(f"{JUDGES}/{first}/disagreements", {"part": "open"}).json()["items"]
    assert {item["req_id"] for item in shown} == {f"default-{number}" for number in OPEN if number < 40}
    row = rejudged(admin, TUNED)
    assert (row["assurance"], row["spent_n"], row["validated_n"]) == ("certified", len(OPEN), len(SEALED))
    assert admin.get(f"{JUDGES}/{first}/disagreements", {"part": "half"}).status_code == 400


def test_later_labels_on_a_spent_case_are_spent_and_new_cases_are_not(admin, first):
    admin.get(f"{JUDGES}/{first}/disagreements")
    traffic(truth(60), TUNED, start=200, cases=CASES[:30] + CASES[300:330])
    label("first", truth(60), start=200)
    row = validate(admin, TUNED.id)
    assert (row["spent_n"], row["refusals"][0]["have"]) == (230, 30)
    elsewhere = traffic(truth(2), replace(TUNED, segment="other"), cases=CASES)
    assert CASES[0] in spent_cases(find_subject(elsewhere))


def test_taking_labels_back_and_giving_them_again_unspends_nothing(admin, first):
    admin.get(f"{JUDGES}/{first}/disagreements")
    Label.objects.all().delete()
    gold_set(200)
    assert rejudged(admin, TUNED)["spent_n"] == 200


def test_the_queue_asks_for_the_labels_that_a_tuned_version_lacks(admin, first):
    traffic(truth(200), start=200, cases=CASES[200:])
    admin.get(f"{JUDGES}/{first}/disagreements")
    assert "the queue offers them" in rejudged(admin, TUNED, 400)["refusals"][0]["text"]
    work(lambda number: truth(2)[number % 2])
    row = validate(admin, TUNED.id)
    assert (row["state"], row["spent_n"], row["validated_n"] >= 50) == ("promoted", 200, True)


def test_a_built_in_prompt_spends_nothing(admin, first, built_in):
    admin.get(f"{JUDGES}/{first}/disagreements")
    assert rejudged(admin, own(built_in))["spent_n"] == 0
    assert rejudged(admin, own(built_in.with_rubric("Be strict.")))["spent_n"] == 200


@pytest.mark.parametrize(("quoted", "spent"), [([], 0), (OPEN[:1], len(OPEN)), ([OPEN[0], SEALED[0]], 200)])
def test_a_quote_in_a_rubric_spends_its_part(admin, first, built_in, quoted, spent):
    rubric = "Be strict.\n" + "".join(f'For "{CASES[number].upper()}" say wrong.\n' for number in quoted)
    remember(built_in.with_rubric(rubric))
    # Rewording the quote afterwards does not unsee it.
    assert rejudged(admin, own(built_in.with_rubric("Be strict, as in the earlier examples.")))["spent_n"] == spent
    assert validate(admin, first)["spent_n"] == 0


def test_an_item_that_was_quoted_before_it_had_a_label_spends_only_its_case(admin, first, built_in):
    key = own(built_in.with_rubric(f"For example: {CASES[250]}"))
    traffic(truth(300), key, cases=CASES)
    label("first", truth(100), start=200)
    assert validate(admin, key.id)["spent_n"] == 1


def test_what_counts_as_a_quote():
    story = "The ferry left at dawn, though the harbour master had said twice that nobody should sail before noon."
    texts = [("long", f"Some lead-in. {story} And more."), ("short", "answer number 1"), ("other", "answer number 17")]
    texts += [(f"stock {number}", "i do not know the answer") for number in range(4)]

    def quoted(rubric):
        return quoted_cases(plain(rubric), [(case, plain(text)) for case, text in texts])

    assert quoted(f"Mind this:\\n  {story[10:90].replace(' ', '  ')}") == {"long"}
    assert quoted("Answer number 17, or: I do not know the answer.") == {"other"}
    assert quoted(story[:40]) == quoted("") == set()
