import json

import pytest

from tests.judges.files.samples import ITEMS, item


def test_a_table_and_json_make_the_same_item(command, write, exported):
    fields = {"must_not_claim": ["Lyon", "Nice"], "expected_claims": ["[1] Paris"], "oracle_source": "three_oracle"}
    request = {"item_id": 1.0, "bundle": {"question": " q ", "answers": ["a\nb"]}, **fields}
    table = (
        "item_id,question,answer,must_not_claim,expected_claims,oracle_source,constraints\n"
        '1, q ,"a\nb","Lyon\nNice",[1] Paris, Three_Oracle ,\n'
    )
    assert command("import_items", write("a.jsonl", [request])) == "Imported 1 item; 0 already stored.\n"
    assert command("import_items", write("a.csv", table)) == "Imported 0 items; 1 already stored.\n"
    assert exported("items", "item_id", "question", "answers", *fields) == [("1", " q ", ["a\nb"], *fields.values())]


@pytest.mark.parametrize(
    ("columns", "cells", "answers"),
    [
        ("answer", "", [""]),
        ("answer", '"[""a"", ""b""]"', ['["a", "b"]']),
        ("answer_a,answer_b", "a,", ["a", ""]),
        ("answer,answer_a,answer_b", "a,,", ["a"]),
        ("answers", '"[""a"", ""b""]"', ["a", "b"]),
        ("answers", '"[1] Paris\n[2] Lyon"', ["[1] Paris\n[2] Lyon"]),
    ],
)
def test_answers_in_a_table(command, write, exported, columns, cells, answers):
    command("import_items", write("a.csv", f"question,{columns}\nq,{cells}\n"))
    assert exported("items", "answers") == [(answers,)]


def test_every_fault_has_its_line_and_nothing_is_stored(write, refusal, exported):
    table = 'question,answers,at\n"two\nlines",a,\nq,"[\'a\',",\n\nq,a,last week\nq,"unclosed\n'
    lines = refusal("import_items", write("a.csv", table)).split("\n")
    assert lines[0] == "a.csv was refused, and nothing was stored."
    assert [line[:15] for line in lines[1:]] == ["line 4: answers", "line 6: at: mus", "line 7: a quote"]
    assert exported("items") == []


def test_a_long_list_of_faults_is_cut(write, refusal):
    lines = refusal("import_items", write("a.jsonl", [{"question": "q", "answer": None}] * 50)).split("\n")
    assert (len(lines), lines[-1]) == (12, "There may be more.")


@pytest.mark.parametrize(
    ("changed", "cause"), [(item("1", "Rome"), "different content"), (item("1", segment="s"), "the segment 'default'")]
)
def test_a_known_id_cannot_change_even_after_many_good_rows(items, write, refusal, exported, changed, cause):
    before = exported("items")
    message = refusal("import_items", write("a.jsonl", [*(item(f"n{n}") for n in range(600)), changed]))
    assert f"line 601: item_id '1' is already in use, with {cause}" in message
    assert exported("items") == before


def test_one_id_cannot_have_two_texts_in_one_file(write, refusal):
    assert "line 2: item_id '1'" in refusal("import_items", write("a.jsonl", [item("1"), item("1", "Rome")]))


def test_importing_twice_changes_nothing(command, write, exported):
    path = write("a.jsonl", [*ITEMS, item("same text as 1"), item(None), item(None)])
    assert command("import_items", path) == "Imported 6 items; 1 already stored.\n"
    before = exported("items")
    assert command("import_items", path) == "Imported 0 items; 7 already stored.\n"
    assert exported("items") == before


def test_prefix_and_segment(items, command, write, exported, refusal):
    path = write("a.jsonl", [item("1", "Rome", segment="own")])
    command("import_items", path, "--prefix", "a-")
    command("import_items", path, "--prefix", "b-", "--segment", "given")
    assert exported("items", "item_id", "segment")[-2:] == [("a-1", "own"), ("b-1", "given")]
    assert "over 200 characters" in refusal("import_items", path, "--prefix", "x" * 200)


@pytest.mark.parametrize(("column", "meant"), [("expeted_answer", "expected_answer"), ("Segments", "segment")])
def test_a_misspelt_column_is_refused_unless_the_right_one_is_there(write, refusal, remarks, column, meant):
    message = refusal("import_items", write("a.csv", f"question,answer,{column}\nq,a,x\n"))
    assert f"{column!r} would be ignored. If it is {meant}, add --map {meant}={column}." in message
    said = remarks("import_items", write("b.csv", f",question,answer,{column},{meant}\n0,q,a,x,y\n"))
    assert said == f"Ignored columns: {column!r}.\n"


def test_doubtful_cells_are_kept_as_written_with_a_remark(write, remarks, exported):
    table = "item_id,question,answer,expected_answer,segment,at\n12.0,q,a,N/A,geo,NaT\n13,q,a,b,GEO,\n"
    assert remarks("import_items", write("a.csv", table)).splitlines() == [
        "line 2: expected_answer: 'N/A' was read as text. Leave a cell empty for no value.",
        "line 2: item_id: '12.0' was kept as written. Did a spreadsheet rewrite it?",
        "line 3: segment: 'GEO' and 'geo' were read as two different names.",
    ]
    assert exported("items", "item_id", "expected_answer", "segment") == [("12.0", "N/A", "geo"), ("13", "b", "GEO")]


def test_nan_in_json_is_no_reference(command, write, exported):
    command("import_items", write("a.jsonl", json.dumps(item("1", expected_answer=float("nan")))))
    assert exported("items", "expected_answer") == [(None,)]


@pytest.mark.parametrize(("name", "text"), [("a.csv", "question,answer\n"), ("a.json", "[]"), ("a.jsonl", "")])
def test_a_file_without_rows_says_so(write, remarks, name, text):
    assert remarks("import_items", write(name, text)) == f"{name} holds no rows.\n"


def test_a_missing_file_or_a_folder_gets_a_message(tmp_path, refusal):
    assert "No such file" in refusal("import_items", tmp_path / "absent.csv")
    assert "not a regular file" in refusal("import_items", tmp_path)
