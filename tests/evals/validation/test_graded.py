"""Validation on numbers."""

import json
import os
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from judges.definitions.declarations import declare
from tests.evals.validation.asking import JUDGES, validate
from tests.rig.ledger import judge, label, subject

POINTS = list("12345")
SUMMEVAL = Path(os.environ.get("SUMMEVAL", "../shared/data/summeval"))


def rated(admin, people, verdicts, bounds=None, **fields):
    declare("quality", POINTS, False, bounds=bounds)
    subject_id = judge([f"{number:g}" for number in verdicts], subject("quality"), **fields)
    for name, numbers in enumerate(people):
        label(f"person {name}", [f"{number:g}" for number in numbers], metric="quality")
    return validate(admin, subject_id)


def test_kappa_and_alpha_are_those_of_the_numbers(admin):
    rng = np.random.default_rng(0)
    quality = rng.integers(1, 6, 300)
    *people, verdicts = ((quality + rng.choice([-1, 0, 0, 1], 300)).clip(1, 5) for _ in range(3))
    row = rated(admin, people, verdicts, confidence=0.9)
    in_halves = cohen_kappa_score(sum(people), 2 * verdicts, labels=range(11), weights="quadratic")
    assert (row["scale"], row["validated_n"], row["kappa"]) == ("graded", 300, pytest.approx(in_halves))
    assert row["iaa"] == pytest.approx(krippendorff.alpha(people, level_of_measurement="interval"))
    assert (row["assurance"], row["selective_risk"]["coverage"]) == ("certified", 1)
    assert row["kappa_lower_bound"] < row["kappa_ci"][0] < row["kappa"] < row["kappa_ci"][1]
    assert (row["classes"], np.sum(row["confusion"]), row["leniency"]["leaning"]) == (POINTS, 300, None)


def test_it_shows_where_a_judge_is_harsh_and_lists_its_widest_misses_first(admin):
    people = np.arange(100) % 5 + 1
    verdicts = np.where(people == 5, 3.75, people)
    verdicts[4] = 1.5
    row = rated(admin, [people, people], verdicts, bounds=(1, 5))
    leanings = {point: gap["leaning"] for point, gap in row["leniency"]["by_point"].items()}
    assert (row["leniency"]["leaning"], leanings) == ("harsh", dict.fromkeys("1234") | {"5": "harsh"})
    assert row["leniency"]["judge"] == pytest.approx(verdicts.mean())
    listed = admin.get(f"{JUDGES}/{row['subject']['id']}/disagreements").json()
    assert (listed["total"], listed["items"][0]["gold"], listed["items"][0]["judge_label"]) == (20, "5", "1.5")


def test_a_reading_says_its_scale_before_any_run(admin):
    declare("quality", POINTS, False)
    judge(["3"], subject("quality")), judge(["correct"])
    assert [row["scale"] for row in admin.get(JUDGES).json()["subjects"]] == ["nominal", "graded"]


@pytest.mark.skipif(not SUMMEVAL.is_dir(), reason="Set SUMMEVAL to the data/summeval folder of nitaytech/AltTest")
def test_summeval_coherence(command, write):
    people, models = (json.loads((SUMMEVAL / f"{who}_annotations.json").read_text()) for who in ("human", "llm"))
    verdicts = {key: number for key, number in models["gpt-4o"].items() if key.endswith("coherence")}
    items = [{"item_id": key, "question": key.split("__")[0], "answers": [key]} for key in verdicts]
    given = [{"annotator": name, "item_id": key, "label": people[name][key]} for name in people for key in verdicts]
    said = [{"judge": "gpt-4o", "item_id": key, "label": number} for key, number in verdicts.items()]
    command("import_items", write("items.jsonl", items))
    for name, rows in (("labels", given), ("verdicts", said)):
        command(f"import_{name}", write(f"{name}.jsonl", [row | {"metric": "coherence"} for row in rows]))
    (row,) = json.loads(command("validate", "--json"))["judges"]["subjects"]
    assert (round(row["kappa"], 3), round(row["iaa"], 3), row["cases_n"]) == (0.511, 0.559, 100)
    assert [refusal["floor"] for refusal in row["refusals"]] == ["GoldSetIAAFloor"]
