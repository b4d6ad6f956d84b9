from collections import Counter

import pytest
from django.db import transaction

from annotation.files.exporting import KINDS
from eirel.files.writing import FORMATS
from judges.definitions.declarations import all_scales
from judges.files import items as item_files
from judges.files.outside_verdicts import record_verdicts
from judges.models import Call, Import, Verdict
from tests.judges.files.samples import item
from tests.judges.files.test_tools import MADE


def calls(*names):
    return list(Call.objects.order_by("id").values_list(*names))


def test_a_known_item_with_another_candidate_is_one_more_call(command, write):
    path = write("a.jsonl", [item("1", candidate=name, case="c", metadata={"k": 1}) for name in "aba"])
    assert command("import_items", path) == "Imported 1 item and 2 calls; 0 already stored.\n"
    more = write("b.csv", "item_id,candidate\n1,b\n1,c\n")
    assert command("import_items", more) == "Imported 0 items and 1 call; 1 already stored.\n"
    for again in (path, more, write("c.jsonl", [item("1")])):
        command("import_items", again)
    assert calls("candidate", "case", "metadata") == [("a", "c", '{"k":1}'), ("b", "c", '{"k":1}'), ("c", "c", "")]


def test_a_log_without_ids_has_a_call_for_each_row(command, write):
    for count in (3, 3, 5, 2):
        command("import_items", write("a.jsonl", [item(None)] * count))
    assert Call.objects.count() == 5


def test_a_calls_time_is_its_rows_or_the_imports(command, write):
    rows = [item("1", at="2020-01-01"), item("1", at="2020-01-02"), item("2", "x"), item("3", "y")]
    for _ in range(2):
        command("import_items", write("a.jsonl", rows))
    first, second, *undated = (at for (at,) in calls("at"))
    assert (first.day, second.day, undated) == (1, 2, [Import.objects.get().at] * 2)


def test_labels_and_verdicts_add_no_call(items, command, write):
    rows = [item("new", "z", annotator=who, label="yes", at=f"2020-01-0{day}") for who, day in (("a", 2), ("b", 1))]
    command("import", write("a.jsonl", rows))
    command("import", write("a.csv", "item_id,judge,label,at\nnew,j,yes,2020-01-03\n"))
    assert [at.day for (at,) in calls("at")[4:]] == [1]
    assert Verdict.objects.get().call is None


def test_an_outside_verdicts_item_brings_its_call(db):
    rows = [{"req_id": "1", "judge": "j", "label": "yes", "item": item(None, candidate=name)} for name in "aab"]
    assert record_verdicts(rows).document() == {"accepted": 3, "rejected": []}
    assert calls("candidate") == [("a",), ("b",)]


@pytest.mark.parametrize("file_format", FORMATS)
def test_calls_cases_scales_and_meanings_survive_an_export(command, write, tmp_path, monkeypatch, file_format):
    def ledger():
        of_call = ("at", "candidate", "case", "metadata")
        verdicts = Verdict.objects.values_list("item__req_id", "subject", "label", *(f"call__{n}" for n in of_call))
        return Counter(calls("item__req_id", "item__case", "item__digest", *of_call)), Counter(verdicts), all_scales()

    monkeypatch.setattr(item_files, "MAX_CALL_BYTES_IN_A_ROW", 500)
    rows = [item("1", candidate=f"c{n}", case=n) for n in range(20)]
    rows += [item("2", expected_answer='["a"]', verbatim=True, contexts=[{"text": "t", "source": "s"}], case="own")]
    with transaction.atomic():
        command("declare", "depth", "--scale=0-100", "--meaning=100=All")
        command("declare", "topic", "--labels=1,2,3", "--scale=nominal", "--meaning=1=Sport")
        command("import", write("a.jsonl", rows))
        command("import", write("a.csv", "id,rater,metric,label\n1,a,depth,37.5\n1,a,topic,2\n"))
        command("import", MADE / "inspect.eval")
        before = ledger()
        for kind in KINDS:
            command("export", kind, "--out", tmp_path / f"{kind}.{file_format}")
            command(f"import_{kind}", tmp_path / f"{kind}.{file_format}")
        assert ledger() == before
        transaction.set_rollback(True)
    for kind in KINDS:
        command("import", tmp_path / f"{kind}.{file_format}")
    assert ledger() == before


def test_the_systems_of_a_public_set_become_calls(command, shared_data):
    command("import", shared_data / "nq301/items.jsonl")
    assert "Imported 0 items and 3,036 calls;" in command("import", shared_data / "nq301/candidates.csv")


def test_the_rows_of_several_people_on_one_answer_are_one_call(command, write):
    command("import_items", write("a.jsonl", [item(None, rater=who, label="yes") for who in "abc"]))
    assert Call.objects.count() == 1
