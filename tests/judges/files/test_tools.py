"""Files that the real tools wrote."""

import gzip
import json
from pathlib import Path

import pytest

from annotation.models import Skip
from judges.definitions.declarations import scale_of
from judges.models import Call, Verdict

MADE = Path(__file__).parents[2] / "cases/tools"


def verdicts_by_call(judge, *names):
    calls = {call["id"]: call for call in Call.objects.values()}
    found = Verdict.objects.filter(subject__judge_id=judge).order_by("call", "id").values_list("call", "label")
    return [(*(calls[call][name] for name in names), label) for call, label in found]


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_inspect(command, exported, name):
    assert "Imported 4 items, 6 calls and 18 verdicts;" in command("import", MADE / name)
    assert sorted(verdicts_by_call("includes", "candidate", "case")) == [
        ("mockllm/model", f"capitals/{sample}", label)
        for sample, label in zip(
            ["1", "1", "2", "2", "chat", "chat"], ["correct"] * 3 + ["wrong"] + ["correct"] * 2, strict=True
        )
    ]
    items = {item["answers"][0][:10]: item for item in exported("items")}
    assert items["Santiago"]["expected_answer"] == "Santiago | Santiago de Chile"
    assert items["It is Lima"]["question"] == "Capital of Chile?"
    assert [turn["role"] for turn in items["Quito"]["messages"]] == ["system", "user", "assistant", "user", "assistant"]
    assert items["Lima"]["metadata"] == {"sample_id": 1, "region": "andes", "run": "1"}
    assert (scale_of("brevity").bounds, scale_of("polite").labels) == ((2, 5), ("true", "false"))
    assert "Imported 0 items and 0 verdicts;" in command("import", MADE / name)


def test_each_epoch_keeps_its_own_verdict_on_the_same_answer(command, write):
    log = json.loads((MADE / "inspect.json").read_text())
    first, second = log["samples"] = [sample for sample in log["samples"] if sample["id"] == 1]
    first["scores"], second["scores"] = ({"includes": {"value": value}} for value in ("C", float("nan")))
    log["samples"].append({**first, "epoch": 3, "scores": None, "error": {"message": "down"}})
    command("import", write("log.json.gz", gzip.compress(json.dumps(log).encode())))
    assert verdicts_by_call("includes", "metadata") == [
        (json.dumps({"sample_id": 1, "region": "andes", "run": run}, separators=(",", ":")), label)
        for run, label in (("1", "correct"), ("2", ""))
    ]


@pytest.mark.parametrize("name", ["promptfoo.json", "promptfoo.jsonl"])
def test_promptfoo(remarks, exported, name):
    assert "Left out 2 results with an error" in remarks("import", MADE / name)
    assert sorted(verdicts_by_call("promptfoo", "candidate")) == [("plain", "correct")] * 2 + [("wordy", "wrong")] * 2
    assert sorted(verdicts_by_call("promptfoo/llm-rubric", "candidate")) == [("plain", "pass"), ("wordy", "fail")]
    assert len(set(Call.objects.values_list("case"))) == 2
    assert ("Answer: Capital of Chile?", ["Santiago is the capital."]) in exported("items", "question", "contexts")


def test_label_studio(command, exported):
    said = command("import", MADE / "label_studio.json")
    assert "Imported 4 items, 4 labels and 1 skip;" in said and "as verdict" not in said
    assert exported("items", "item_id", "question", "answers")[1::2] == [
        ("2", "Capital of Chile?", ["Lima"]),
        ("4", "Capital of Cuba?", ["Havana"]),
    ]
    assert exported("labels", "item_id", "annotator", "metric", "label", "note") == [
        ("1", "1", "fluency", "5", ""),
        ("1", "1", "outcome", "correct", ""),
        ("2", "1", "fluency", "2", "It is Santiago."),
        ("2", "1", "outcome", "wrong", "It is Santiago."),
    ]
    assert "0 labels" in command("import", MADE / "label_studio.json")
    assert list(Skip.objects.values_list("item__req_id", "annotator")) == [("3", "1")]


def test_label_studio_predictions_and_a_judges_column(command, write, exported):
    tasks = json.loads((MADE / "label_studio.json").read_text())[:2]
    tasks[0]["predictions"] = [
        {"model_version": "m1", "score": 0.9, "result": tasks[0]["annotations"][0]["result"][:1]}
    ]
    for task in tasks:
        task["data"]["auto"] = "pass"
    command("import", write("a.json", json.dumps(tasks)), "--map", "verdict:auto=auto")
    assert sorted(exported("verdicts", "item_id", "judge", "metric", "label", "confidence")) == [
        ("1", "auto", "outcome", "correct", None),
        ("1", "m1", "outcome", "correct", 0.9),
        ("2", "auto", "outcome", "correct", None),
    ]


@pytest.mark.parametrize("name", ["ragas.csv", "ragas.jsonl", "ragas.parquet"])
def test_ragas(command, exported, name):
    command("import", MADE / name)
    assert exported("items", "contexts")[0] == (["The shop opens at nine.", "It's shut on Sundays."],)
    assert exported("verdicts", "judge", "metric", "label")[:2] == [
        ("ragas", "exact_match", "0"),
        ("ragas", "string_present", "1"),
    ]
    assert scale_of("string_present").bounds == (0, 1)


@pytest.mark.parametrize("name", ["ragas_chat.csv", "ragas_chat.jsonl"])
def test_a_ragas_conversation(command, exported, name):
    command("import", MADE / name)
    [item] = exported("items")
    assert [turn["role"] for turn in item["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert (item["question"], item["answers"]) == ("Is it open?", ["Yes, until six."])


def test_a_log_gives_its_items_alone_once_each(command):
    assert command("import_items", MADE / "inspect.eval") == "Imported 4 items and 6 calls; 0 already stored.\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 2, "status": "x", "eval": {}, "samples": [{"id": 1}]}', "sample 1 is not as expected"),
        ('{"version": 2, "status": "x", "eval": {}, "samples": [', "not valid JSON"),
        ('[{"annotations": 3, "data": []}]', "looks like Label Studio's output"),
        ((MADE / "inspect.eval").read_bytes()[:5000], "can be read"),
    ],
    ids=range(4),
)
def test_damaged_output_is_refused(write, refusal, content, cause):
    assert cause in refusal("import", write("a.json", content))


@pytest.mark.parametrize("name", ["items.csv", "items.jsonl"])
def test_skips_are_exported_with_their_items(command, tmp_path, name):
    number = command("import", MADE / "label_studio.json").split()[-1]
    skips = Skip.objects.values_list("item__req_id", "annotator", "at", "note")
    before = list(skips.all())
    command("export", "items", "--out", tmp_path / name)
    command("take_back", number)
    assert not skips.all()
    assert "4 items and 1 skip;" in command("import_items", tmp_path / name)
    assert list(skips.all()) == before
