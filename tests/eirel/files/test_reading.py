import json
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eirel.files.lots import ABSENT, MAX_ROW_CHARACTERS
from eirel.files.reading import read_lots
from eirel.files.writing import FORMATS, render
from eirel.values.problems import Invalid
from judges.files.items import ItemRow, item_from
from judges.files.verdicts import VerdictRow

HEADER = {"item_id", "label"}
CLEAN = "item_id,label,note\n1,correct,café\n2,wrong,\n"
ROWS = [{"item_id": "1", "label": "correct", "note": "café"}, {"item_id": "2", "label": "wrong", "note": ""}]
FIRST, SECOND = map(json.dumps, ROWS)


def read(path):
    return [
        SimpleNamespace(
            line=line, fields={name: cells[n] for name, cells in lot.columns.items() if cells[n] is not ABSENT}
        )
        for lot in read_lots(path, HEADER.__contains__)
        for n, line in enumerate(lot.lines)
    ]


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("clean.csv", CLEAN, [2, 3]),
        ("mark.CSV", f"\ufeff{CLEAN}", [2, 3]),
        ("crlf.csv", CLEAN.replace("\n", "\r\n"), [2, 3]),
        ("cr.csv", CLEAN.replace("\n", "\r"), [2, 3]),
        ("semicolons.csv", "sep=;\n" + CLEAN.replace(",", ";"), [3, 4]),
        ("tabs.txt", CLEAN.replace(",", "\t"), [2, 3]),
        ("spaced.csv", '"item_id", "label", "note"\n1, correct, "café"\n2, wrong, ', [2, 3]),
        ("headings.csv", CLEAN.replace("item_id,label", " Item ID ,LABEL"), [2, 3]),
        ("title.csv", f"Labels, March\n,,\n{CLEAN}", [4, 5]),
        ("gaps.csv", CLEAN.replace("\n", "\n,,\n  \n"), [4, 7]),
        ("trailing.csv", CLEAN.replace("\n", ",,,\n"), [2, 3]),
        ("joined.csv", CLEAN.replace("é\n", "é\n\ufeffitem_id,label,note\n"), [2, 4]),
        ("clean.jsonl", f"{FIRST}\n\n{SECOND}", [1, 3]),
        ("cr.jsonl", f"{FIRST}\r{SECOND}\r", [1, 2]),
        ("joined.jsonl", f"\ufeff{FIRST}\r\n\ufeff{SECOND}\r\n", [1, 2]),
        ("keys.jsonl", f"{FIRST.replace('item_id', 'Item ID')}\n{SECOND}", [1, 2]),
        ("array.json", json.dumps(ROWS, indent=1), [2, 7]),
        ("array.txt", f"[{FIRST},{SECOND},]", [1, 1]),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value and len(value) < 20 else "",
)
def test_files_as_people_save_them_give_the_clean_rows(write, name, text, lines):
    rows = read(write(name, text))
    assert [row.fields for row in rows] == ROWS
    assert [row.line for row in rows] == lines


REFUSED = {
    "windows.csv": (CLEAN.encode("cp1252"), "line 2: .* not UTF-8"),
    "after_replacement.csv": ("item_id,label\n1,\ufffd\n".encode() + b"2,\xe9", "line 3: .* not UTF-8"),
    "utf16.csv": (CLEAN.encode("utf-16"), "line 1: .* not UTF-8"),
    "utf16_unmarked.csv": ("item_id,label\n".encode("utf-16-le"), "line 1: .* not UTF-8"),
    "book.xlsx": (b"PK\3\4", r"not an \.xlsx workbook"),
    "empty.csv": ("", "line 1: the file is empty"),
    "empty.json": ("\n", "line 1: the file is empty"),
    "twice.csv": ("item_id,label,Label\n", "line 1: .* two columns named 'label'"),
    "spilled.csv": ('item_id,label,note\n1,a,"x\ny"\n2,a,fine, really\n', "line 4: has 4 cells"),
    "spilled_under_blank.csv": ("item_id,label,note,,\n1,a,fine, really,\n", "line 2: has 5 cells"),
    "fence.csv": (f"```\n{CLEAN}```\n", "line 5: has 1 cell, starting with '```'"),
    "quote.csv": ('item_id,label\n1,a\n2,"b\n3,c\n', "line 3: a quote is unclosed"),
    "comment.jsonl": (f"{FIRST}\n// done\n", "line 2: .* starts with '// done'"),
    "brace.jsonl": (f"{FIRST[:-1]}\n{SECOND}\n", r"line 1: not valid JSON.*noticed on line 2"),
    "cut.json": (f"[{FIRST},\n{SECOND}", "line 2: the JSON array is not closed"),
    "keys.jsonl": ('{"label": "a", "Label": "b"}', "line 1: two keys differ"),
    "deep.jsonl": ('{"a":' + "[" * 100_000, "line 1: is nested too deeply"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause_and_line(write, name):
    content, message = REFUSED[name]
    with pytest.raises(Invalid, match=message):
        read(write(name, content))


@pytest.mark.parametrize("file_format", ["jsonl", "csv"])
def test_a_long_row_is_read_up_to_the_limit(write, file_format):
    def file_with(length):
        rows = [ROWS[0] | {"note": "x" * length}, ROWS[1]]
        return write(f"long.{file_format}", "".join(render(rows, list(ROWS[0]), file_format)))

    assert [len(row.fields["note"]) for row in read(file_with(8 * 2**20))] == [8 * 2**20, 0]
    with pytest.raises(Invalid, match=r"line [12]: .*over 8 MB"):
        read(file_with(MAX_ROW_CHARACTERS + 1))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("generated")


STARTS = [b"", b"item_id,label\n", b"item_id;label;escaped\n", b'{"item_id":', b'[{"label":1},']
PIECES = [bytes([byte]) for byte in b'{}[]",;:\t\r\n\\\0 1a'] + [b'"a"', b"\xef\xbb\xbf", b"NaN", b"\\ud800"]


@settings(max_examples=400)
@given(
    st.sampled_from(STARTS),
    st.binary() | st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join),
    st.sampled_from(FORMATS),
)
def test_any_bytes_give_rows_or_a_refusal_with_a_line(folder, start, rest, ending):
    path = folder / f"any.{ending}"
    path.write_bytes(start + rest)
    try:
        lines = [row.line for row in read(path)]
    except Invalid as fault:
        assert fault.detail.startswith(("line ", "The "))
    else:
        assert lines == sorted(lines)


TEXT = st.text(st.sampled_from("'\"=+-@,;\t\r\n\0 a[{\ufeff") | st.characters(codec="utf-8"))


@given(st.lists(st.tuples(TEXT, TEXT), max_size=4), st.sampled_from(FORMATS))
def test_whatever_is_written_is_read_back(folder, cells, file_format):
    rows = [{"item_id": "1", "label": label, "note": note} for label, note in cells]
    path = folder / f"written.{file_format}"
    path.write_bytes("".join(render(rows, list(ROWS[0]), file_format)).encode())
    assert [row.fields for row in read(path)] == rows


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from(["\ud800", '["a"]', "1,5%"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
KEYS = ["item_id", "answers", "answer_a", "bundle", "at", "conversation_recent", "segment", "is_pair", "votes", "calls"]


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from([*KEYS, "cost_usd", "metric_labels", "model"]), VALUES, max_size=2))
def test_any_values_give_a_row_or_a_refusal(fields):
    for read_row in (lambda row: item_from(vars(ItemRow.read(row))), VerdictRow.read):
        try:
            assert read_row({"item_id": "1", "question": "q", "answer": "a", "judge": "j", "label": ""} | fields)
        except Invalid as fault:
            assert ": " in fault.detail
