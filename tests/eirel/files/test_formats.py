import gzip
import tracemalloc
from datetime import UTC, date, datetime

import openpyxl
import pyarrow.parquet
import pytest

from eirel.files import packed
from eirel.files.dates import Dates
from eirel.values.inputs import read_instant
from eirel.values.problems import Invalid
from tests.eirel.files.test_reading import CLEAN, FIRST, ROWS, SECOND, read


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for name, cells in sheets.items():
            sheet = book.create_sheet(name)
            for place, value in cells.items():
                sheet[place] = value
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def test_a_workbook_is_read_from_the_sheet_and_row_that_have_the_header(workbook):
    header = {"B1": "March", "B3": "Item ID", "C3": "label", "D3": "at", "E3": "score"}
    row = {"B5": 12, "C5": True, "D5": date(2026, 3, 1), "E5": 0.1 + 0.2}
    [found] = read(workbook(about={"A1": "Notes", "B1": "x"}, labels=header | row))
    assert (found.line, found.fields) == (5, {"item_id": "12", "label": "true", "at": "2026-03-01", "score": "0.3"})


def test_a_cell_merged_down_a_column_is_in_each_of_its_rows(workbook):
    path = workbook(labels={"B2": "item_id", "C2": "label", "B3": 7, "C3": "a", "C4": "b", "C5": "c"})
    book = openpyxl.load_workbook(path)
    book["labels"].merge_cells("B3:B4")
    book.save(path)
    assert [tuple(row.fields.values()) for row in read(path)] == [("7", "a"), ("7", "b"), ("", "c")]


def test_a_far_stray_cell_is_refused_before_the_sheet_is_laid_out(workbook):
    with pytest.raises(Invalid, match="Delete its stray cells"):
        read(workbook(labels={"A1": "label", "XFD1000000": "x"}))


@pytest.mark.parametrize(("name", "text"), [("a.csv.gz", CLEAN), ("a.gz", f"{FIRST}\n{SECOND}")])
def test_gzip(write, name, text):
    packed_text = gzip.compress(text.encode())
    assert [row.fields for row in read(write(name, packed_text))] == ROWS
    with pytest.raises(Invalid, match="cut short"):
        read(write(name, packed_text[:-12]))


def test_parquet(tmp_path):
    table = pyarrow.table({"Item ID": [1, 2], "label": [1.0, float("nan")], "list": [["a"], None]})
    pyarrow.parquet.write_table(table, tmp_path / "a", row_group_size=1)
    assert [(row.line, *row.fields.values()) for row in read(tmp_path / "a")] == [(1, 1, 1, ["a"]), (2, 2, None, None)]


def test_each_packed_format_has_a_limit(write, workbook, tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "MAX_UNPACKED_BYTES", 5000)
    monkeypatch.setattr(packed, "MAX_WORKBOOK_BYTES", 5000)
    # A dictionary hides the column's size, and a second part hides the first's.
    pyarrow.parquet.write_table(pyarrow.table({"label": ["x" * 100] * 100}), tmp_path / "a.parquet")
    parts = gzip.compress(CLEAN.encode() * 500) + gzip.compress(b"\n")
    for path in (tmp_path / "a.parquet", write("a.gz", parts), workbook(labels={"A1": "label"})):
        with pytest.raises(Invalid, match="over"):
            read(path)


@pytest.mark.parametrize("start", [b"", b"item_id,label\n", b'item_id,label\n"'])
@pytest.mark.parametrize("filler", [b",", b'"\n",', b"\xff"])
def test_a_line_of_100_mb_is_refused_in_little_memory(write, start, filler):
    path = write("a.gz", gzip.compress(start + filler * (100 * 2**20 // len(filler)), 1)) if filler == b"," else None
    path = path or write("a.csv", start + b"x" * (20 * 2**20) + filler)
    tracemalloc.start()
    try:
        with pytest.raises(Invalid, match=r"^line [12]: "):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()


def test_a_comma_in_a_heading_does_not_make_it_the_separator(write):
    assert read(write("a.csv", "item_id;label;Depth, 1-5\n1;a;3\n"))[0].fields["depth,_1_5"] == "3"


def instant(written, *others, order=None):
    return read_instant(Dates(order, lambda: [written, *others]).read(written))


@pytest.mark.parametrize(
    "written",
    [
        *("25/03/2026 14:30", "3/25/26 2:30 PM", "25.3.2026, 14:30:00", "2026/03/25 14:30", "2026-03-25 2:30 pm"),
        *("25 March 2026 14:30", "Mar 25, 2026 2:30 PM", "Wed, 25 Mar 2026 15:30:00 +0100", "2026-03-25 14:30:00 UTC"),
        *("25/03/2026 15:30 +01:00", "46106.604166667", 1774449000, "1774449000000"),
    ],
)
def test_dates_as_people_write_them(written):
    assert instant(written) == datetime(2026, 3, 25, 14, 30, tzinfo=UTC)


def test_day_and_month_are_settled_by_the_column_or_the_user_and_never_guessed():
    assert instant("03/04/2026", "", "13/04/2026").month == instant("03/04/2026", order="day-first").month == 4
    assert instant("03/04/2026", "04/13/2026").month == 3
    with pytest.raises(ValueError, match="could have the day or the month first"):
        instant("03/04/2026", "05/04/2026")
    with pytest.raises(ValueError, match="mix day-first and month-first"):
        instant("04/13/2026", order="day-first")


@pytest.mark.parametrize("written", ["March 2026", "14:30", "25 Mar 2026 14:30 EST", "03 04 2026", "31/02/2026", 7])
def test_an_incomplete_or_doubtful_date_is_refused(written):
    with pytest.raises(ValueError, match=r"ISO 8601|out of range"):
        instant(written)
