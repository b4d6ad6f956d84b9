"""`tune` where it needs no provider."""

import random
from statistics import fmean

import pytest
from django.core.management import CommandError

from bench.improving import tuning
from bench.improving.driving import judged, readings, result_of, run, run_on
from evals.improving import following
from evals.validation.parts import Part, part_of, record_viewing
from judges.definitions.catalogue import stored
from judges.definitions.choices import versions_in_use
from judges.models import Import, Item, Subject, Verdict
from tests.evals.improving.ratings import harsh_judge
from tests.rig.provider import verdict
from tests.rig.service import API

pytestmark = pytest.mark.django_db


def labels_of(subject_id):
    return dict(Verdict.objects.filter(subject=subject_id).order_by("at", "id").values_list("item__req_id", "label"))


def test_a_harsh_judge_gets_a_map_that_is_proved_and_validated_on_sealed_labels_alone():
    old = harsh_judge()["quality"]
    result = result_of("tune", old)
    sealed = sum(part_of(case) == Part.SEALED for case in Item.objects.values_list("case", flat=True))
    assert (result["improved"], result["in_use"], result["cost_usd"]) == (True, False, 0)
    assert (result["sealed_n"], result["open_n"]) == (sealed, 240 - sealed)
    assert 0 < result["gain"]["low"] < result["gain"]["value"] == pytest.approx(result["after"] - result["before"])
    assert [change["kind"] for change in result["changes"]] == ["score_map"]
    rows = readings()
    new = rows[result["subject"]]
    assert (new["state"], new["validated_n"], new["spent_n"]) == ("promoted", sealed, 240 - sealed)
    assert new["kappa"] == pytest.approx(result["after"])
    assert rows[old]["validated_n"] == 240
    assert versions_in_use()["harsh"].id != result["version"]
    assert result_of("tune", old) == result
    assert "Improved. To switch: eirel-judge use" in run("tune", old)


def test_sealed_labels_have_no_say_in_the_pick():
    old = harsh_judge()["quality"]
    version = result_of("tune", old)["version"]
    sealed = [item.req_id for item in Item.objects.all() if part_of(item.case) == Part.SEALED]
    as_judged = [{"item_id": name, "metric": "quality", "label": labels_of(old)[name]} for name in sealed]
    run_on("import_labels", (row | {"annotator": who} for row in as_judged for who in "ab"))
    result = result_of("tune", old, "--use")
    assert (result["version"], result["improved"], result["in_use"]) == (version, False, False)
    assert "did no better" in result["advice"][0]
    assert versions_in_use()["harsh"].id != version


def test_the_new_version_follows_files_the_route_corrections_and_take_backs(api):
    old = harsh_judge()["quality"]
    result = result_of("tune", old, "--use")
    new, (fitted,) = result["subject"], stored(result["version"]).score_maps
    harsh_judge(10, start=1000, with_labels=False)
    last_import = Import.objects.latest("id").id
    rows = [{"item_id": "item-0", "judge": "harsh", "metric": "quality", "label": "5"}]
    rows += [{"item_id": "item-1", "judge": "harsh", "metric": "quality", "label": ""}]
    assert api().post(f"{API}/evals/verdicts", {"verdicts": rows}, content_type="application/json").status_code == 200
    before, after = labels_of(old), labels_of(new)
    assert (len(after), after["item-1"], float(after["item-0"])) == (250, "", fitted.points[-1][1])
    assert len({(before[name], after[name]) for name in before}) == len(set(before.values()))
    assert versions_in_use()["harsh"].id == result["version"]
    assert not Verdict.objects.filter(subject=new, cost_usd__gt=0).exists()
    following.catch_up()
    assert Verdict.objects.filter(subject=new).count() == 252
    run("take_back", last_import)
    assert len(labels_of(new)) == 240


def test_an_export_of_mapped_verdicts_imports_again(tmp_path):
    result_of("tune", harsh_judge(90)["quality"])
    run("export", "verdicts", "--out", tmp_path / "verdicts.jsonl")
    run("import_verdicts", tmp_path / "verdicts.jsonl")
    assert Verdict.objects.count() == 180


def test_tuning_a_second_metric_keeps_the_first_ones_map():
    old = harsh_judge(150, ("clarity", "depth", "tone"))
    result_of("tune", old["clarity"])
    assert Subject.objects.count() == 4
    result_of("tune", old["clarity"], "--use")
    result_of("tune", old["depth"], "--use")
    version = versions_in_use()["harsh"]
    assert [each.metric for each in version.score_maps] == ["clarity", "depth"]
    assert labels_of(version.subject("tone", "default").id) == labels_of(old["tone"])


def test_a_second_map_is_fitted_to_the_judges_own_numbers():
    first = result_of("tune", harsh_judge()["quality"])
    again = result_of("tune", first["subject"])
    assert (again["improved"], again["version"], again["before"]) == (False, None, first["after"])
    assert max(each["gain"] for each in again["tried"]) > -0.05


def test_an_imported_score_gets_its_pass_mark():
    scores = {f"item-{number}": number / 200 for number in range(200)}
    run_on("import_items", ({"item_id": name, "question": name, "answers": [name]} for name in scores))

    def rows(mark):
        return [
            {"item_id": name, "metric": "safe", "label": "no" if scores[name] >= mark else "yes"} for name in scores
        ]

    run_on("import_labels", (row | {"annotator": "a"} for row in rows(0.8)))
    run_on("import_verdicts", (row | {"judge": "filter", "score": scores[row["item_id"]]} for row in rows(0.3)))
    result = result_of("tune", Subject.objects.get().id)
    (mark,) = stored(result["version"]).score_maps
    assert (result["improved"], mark.above, mark.mark) == (True, "no", pytest.approx(0.8, abs=0.03))


@pytest.mark.django_db(transaction=True)
def test_a_pass_mark_of_multi_costs_nothing_and_applies_to_new_calls(local_provider):
    def item(number):
        fields = {"applicable_metrics": ["retrieval_quality"]}
        return {"item_id": f"i{number}", "question": f"q{number}", "answers": [str(number / 150)], **fields}

    local_provider.respond = lambda request: verdict(retrieval_quality={"score": float(request.data("answer"))})
    judged(map(item, range(150)), "--role", "multi")
    labels = ({"item_id": f"i{n}", "label": "pass" if n >= 120 else "fail"} for n in range(150))
    run_on("import_labels", (row | {"annotator": "a", "metric": "retrieval_quality"} for row in labels))
    result = result_of("tune", Subject.objects.get().id, "--budget", 0, "--use")
    assert (result["improved"], result["stopped_at_budget"], local_provider.calls) == (True, True, 150)
    (response,) = judged([item(100.5)], "--role", "multi")
    assert response["retrieval_quality"]["score"] < 0.5


def test_spent_sealed_labels_prove_nothing():
    old = harsh_judge()["quality"]
    record_viewing(Subject.objects.get().membership.pool, list(Part), "a reader")
    result = result_of("tune", old, "--use")
    assert (result["improved"], result["version"], result["gain"]) == (False, None, None)
    assert "unspent sealed" in result["advice"][0]


def test_it_says_what_it_lacks():
    assert "Label more items" in run("tune", harsh_judge(12)["quality"])
    names = [f"other-{number}" for number in range(90)]
    run_on("import_items", ({"item_id": name, "question": name, "answers": [name]} for name in names))
    rows = [{"item_id": name, "label": ["correct", "wrong"][place % 2]} for place, name in enumerate(names)]
    run_on("import_labels", (row | {"annotator": "a"} for row in rows))
    run_on("import_verdicts", (row | {"judge": "plain"} for row in rows))
    assert "nothing to try" in run("tune", Subject.objects.get(judge_id="plain").id)


@pytest.mark.parametrize("arguments", [["nobody"], ["x", "--budget", "-1"], ["x", "--budget", "nan"]])
def test_bad_arguments_get_a_message(arguments):
    with pytest.raises(CommandError, match=r"no subject|number of dollars"):
        run("tune", *arguments)


@pytest.mark.parametrize("is_graded", [True, False])
def test_noise_is_neither_improved_nor_promoted(is_graded):
    assert tuning.tune_noise(random.Random(1), is_graded) == (False, False)


@pytest.mark.skipif(
    not tuning.SUMMEVAL.is_dir(), reason="Set SUMMEVAL to the data/summeval folder of nitaytech/AltTest"
)
def test_summeval():
    assert fmean(result["gain"]["value"] for result in tuning.tune_summeval().values()) >= 0.15
