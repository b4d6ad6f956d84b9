"""Small files that users really write, each with what it must give."""

import json
import shlex
from pathlib import Path

import pytest
from django.core.management import CommandError

from annotation.files.importing import ImportOptions, import_files
from judges.definitions.declarations import all_scales, scale_of

CASES = {case["name"]: case for case in map(json.loads, (Path(__file__).parents[2] / "cases/files.jsonl").open())}


@pytest.fixture
def run(command, write, tmp_path, monkeypatch):
    """Returns the last command's output, or its refusal."""
    monkeypatch.chdir(tmp_path)

    def run_case(name):
        for file_name, text in CASES[name]["files"].items():
            write(file_name, text)
        try:
            return [command(*shlex.split(line)) for line in CASES[name]["run"]][-1]
        except CommandError as refusal:
            return str(refusal)

    return run_case


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("a spreadsheet turned an annotator's number into a decimal", [("3", "outcome", "correct")]),
        ("one rating spelt two ways", [("a1", "tone", "4"), ("a2", "tone", "4"), ("a1", "tone", "2")]),
        ("R's mark for a missing value", [("a1", "tone", "warm"), ("a1", "tone", "cold")]),
        ("a column that tells rows apart", [("a1", "accuracy", "fail"), ("a1", "fluency", "pass")]),
        ("people in a column with another name", [("u1", "outcome", "correct"), ("u2", "outcome", "wrong")]),
        ("a data frame's floats", [("a1", "outcome", "correct"), ("a1", "outcome", "wrong")]),
        ("everyday words", [(who, "outcome", label) for label in ("correct", "wrong") for who in ("a1", "a2")]),
        ("a row that nobody has labelled yet", [("a1", "outcome", "correct")]),
        ("an arena's names for a pair", [("a1", "preference", "A")]),
        ("nested traces", [("r1", "outcome", "correct")]),
    ],
)
def test_labels(run, exported, name, labels):
    assert "Imported" in run(name)
    assert exported("labels", "annotator", "metric", "label") == labels


@pytest.mark.parametrize(
    ("name", "labels"), [("one rating spelt two ways", ("2", "4")), ("R's mark for a missing value", ("cold", "warm"))]
)
def test_scales(run, name, labels):
    run(name)
    assert scale_of("tone").labels == labels


@pytest.mark.parametrize(
    ("name", "cause", "kind"),
    [
        ("repeated runs of one judge", "the ignored column 'epoch' tells them apart", "verdicts"),
        ("verdicts given as labels", "This is a file of verdicts", "labels"),
        ("two columns that could be the answer", "--map answer=prediction --map expected_answer=answer", "items"),
    ],
)
def test_refusals(run, exported, name, cause, kind):
    assert cause in run(name)
    assert exported(kind) == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("name", ["alternatives written as a list", "references that are not strings"])
def test_references(run, name):
    assert {json.loads(line)["outcome"] for line in run(name).splitlines()} == {"correct"}


def test_yes_is_not_taken_for_good(run, exported):
    run("yes is the bad label")
    assert exported("verdicts", "label") == [("no",), ("yes",)]
    assert scale_of("toxic").score_of("yes") is None


def test_a_rag_data_set(run, exported):
    run("a RAG data set")
    assert exported("items", "question", "answers", "expected_answer", "contexts") == [
        ("When does the shop open?", ["At nine."], "nine", ["The shop opens at nine."])
    ]


def test_a_wide_sheet_with_a_title(run):
    said = run("a wide sheet with a title")
    assert "Imported 2 items, 3 labels and 2 verdicts; 0 already stored." in said
    assert "  Reviewer 1  as label:r1\n" in said


@pytest.mark.django_db
def test_ratings_with_no_text(write, exported):
    case = CASES["ratings with no text"]
    options = ImportOptions(tuple(shlex.split(case["run"][0])[3::2]))
    [imported] = import_files([write(*each) for each in case["files"].items()], options, "test")
    assert imported.describe() == "Imported 3 items, 5 labels and 3 verdicts; 0 already stored."
    assert all_scales()["rating"].bounds == (2, 5)
    assert exported("verdicts", "judge", "metric", "label") == [("llm", "rating", label) for label in "435"]
