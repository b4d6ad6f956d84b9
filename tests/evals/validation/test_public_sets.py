"""The gate's figures on public sets that people labelled, against scikit-learn's."""

import json

import pytest

from tests.rig.service import API


def load(command, folder):
    command("import_items", folder / "items.jsonl", "--segment", "pooled")
    command("import_labels", folder / "human_labels.csv")
    command("import_verdicts", folder / "judge_verdicts.csv")
    return {row["subject"]["judge_id"]: row for row in json.loads(command("validate", "--json"))["judges"]["subjects"]}


@pytest.mark.parametrize("name", ["nq301", "pandalm", "llmbar"])
def test_every_figure_equals_the_expected_one(command, shared_data, name):
    expected = json.loads((shared_data / name / "expected.json").read_text())
    rows, alpha = load(command, shared_data / name), expected["humans"]["krippendorff_alpha_nominal"]
    assert rows.keys() == expected["judges"].keys()
    for judge, want in expected["judges"].items():
        row = rows[judge]
        have = [row["kappa"], row["validated_n"], row["iaa"], row["abstained_n"], row.get("swap_flip")]
        assert have == pytest.approx(
            [want["cohen_kappa"], want["n"], alpha, want["unparsed_original"], want["swap_flip_rate"]]
        )
        floors = {
            "IAAOverlapMinN": alpha is None,
            "SwapSetMinPairs": name == "pandalm",
            "JudgeKappaFloor": want["cohen_kappa"] < 0.5,
            "SwapFlipCeiling": (want["swap_flip_rate"] or 0) > 0.1,
        }
        assert [refusal["floor"] for refusal in row["refusals"]] == [floor for floor, fires in floors.items() if fires]
        assert (row["state"] == "promoted") == (name == "nq301")


def test_certification_the_accept_region_and_the_estimate(command, shared_data, api):
    rows = load(command, shared_data / "nq301")
    assert rows["gpt-4"]["assurance"] == "certified"
    assert rows["BEM"]["selective_risk"]["coverage"] >= 0.5
    assert "refusal_code" in rows["gpt-4"]["selective_risk"]
    estimate = api("viewer").get(f"{API}/evals/judges/{rows['BEM']['subject']['id']}/estimate").json()
    correct = estimate["classes"]["correct"]
    assert correct["human"]["value"] == pytest.approx(815 / 1489)
    assert correct["corrected"]["low"] < 815 / 1489 < correct["corrected"]["high"]


def test_the_embedded_judge_is_promoted_on_real_answers(service, shared_data):
    assert len(service.run("judge", shared_data / "nq301/items.jsonl").stdout.splitlines()) == 1489
    service.run("import_labels", shared_data / "nq301/human_labels.csv")
    (row,) = json.loads(service.run("validate", "--json", "--require-promoted").stdout)["judges"]["subjects"]
    assert (row["validated_n"], row["kappa"] >= 0.6) == (1489, True)
