import csv
import io

import pytest
from django.db import transaction

from annotation.files.exporting import KINDS
from annotation.labels.gold import GoldSet
from annotation.models import Pool
from eirel.files import paging
from eirel.files.writing import FORMATS, replacing
from judges.definitions.declarations import all_scales, declare
from tests.judges.files.samples import item, pair

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "a;=1"]
HOSTILE = [*FORMULAS, "'=1", "'", '"a", "b"', "a\rb\r\nc\n", "", " ", "N/A", '["a"]', "\ufeff😀\u2028", "a\0b"]
ITEMS = [
    *(item(f"h{n}", text, question=text, constraints=text, must_not_claim=[text]) for n, text in enumerate(HOSTILE)),
    item("=id", segment="-s", applicable_metrics=[], conversation_recent=[{"role": "user", "content": "\0"}]),
    item("1.0", at="2020-01-01T00:00:00.000001+02:00"),
    pair("p"),
    item("blank pair", answers=["", ""]),
    item(None),
]
LABELS = [
    {"item_id": "p", "annotator": "@bo", "label": "tie"},
    *({"item_id": "=id", "annotator": f"a{n}", "label": "wrong", "note": text} for n, text in enumerate(HOSTILE[:-1])),
    {"item_id": "h1", "annotator": "zoe", "label": "correct"},
    {"item_id": "h1", "annotator": "ann", "label": "wrong", "at": "2020-01-02"},
    {"item_id": "h2", "annotator": "ann", "label": "wrong", "source": "hard_cases"},
    {"item_id": "h2", "annotator": "ann", "label": "Yes", "metric": "on_topic"},
]
LATER_LABELS = [
    {"item_id": "h1", "annotator": "ann", "label": "partial", "at": "2020-01-01"},
    {"item_id": "h1", "annotator": "zoe", "label": "(withdrawn)"},
]
VERDICTS = [
    {"item_id": "p", "judge": "j", "label": "A", "confidence": 0.1 + 0.2, "cost_usd": 1e-07, "split": True},
    {"item_id": "p", "judge": "j", "label": "B", "order": "swapped", "votes": [{"model": "m", "label": None}]},
    {"item_id": "p", "judge": "j", "label": "", "failure": "timeout", "calls": 0, "purpose": "live"},
    {"item_id": "h0", "judge": "=j", "label": "", "model": "m", "prompt_sha": "007", "eval_ver": "1.0"},
    {"item_id": "h2", "judge": "j", "label": "Unsure", "metric": "on_topic", "score": 0, "cost_usd": 1.125},
    *(
        {"item_id": "h1", "judge": f"j{n}", "label": "wrong", "raw_reply": text, "detail": {"guidance": text}}
        for n, text in enumerate(HOSTILE)
    ),
]


@pytest.fixture
def fill(command, write):
    def fill_ledger():
        declare("on_topic", ["Yes", "No", "Unsure"], for_pairs=False)
        for kind, rows in (("items", ITEMS), ("labels", LABELS), ("labels", LATER_LABELS), ("verdicts", VERDICTS)):
            command(f"import_{kind}", write("in.jsonl", rows))

    return fill_ledger


@pytest.mark.parametrize("capture", [True, False], ids=["captured", "capture off"])
@pytest.mark.parametrize("file_format", FORMATS)
def test_export_then_import_loses_nothing(fill, command, exported, tmp_path, settings, file_format, capture):
    def ledger():
        gold = {pool.id: GoldSet.of(pool).revision for pool in Pool.objects.all()}
        return [exported(kind) for kind in KINDS], gold, all_scales()

    settings.CAPTURE_CONTENT = capture
    paths = {kind: tmp_path / f"{kind}.{file_format}" for kind in KINDS}
    with transaction.atomic():
        fill()
        before = ledger()
        for kind, path in paths.items():
            command("export", kind, "--out", path)
            assert command(f"import_{kind}", path).startswith("Imported 0 ")
        transaction.set_rollback(True)
    assert list(map(len, before[0])) == [len(ITEMS), len(LABELS + LATER_LABELS), len(VERDICTS)]
    assert exported("items") == []

    settings.CAPTURE_CONTENT = True
    for kind, path in paths.items():
        command(f"import_{kind}", path)
    assert ledger() == before
    for kind, path in paths.items():
        assert command("export", kind, "--format", file_format).encode() == path.read_bytes()


def test_text_is_exported_as_it_was_sent(fill, exported):
    fill()
    assert exported("items", "question", "answers")[: len(HOSTILE)] == [(text, [text]) for text in HOSTILE]


def test_no_text_is_exported_with_capture_off(fill, command, settings):
    settings.CAPTURE_CONTENT = False
    fill()
    assert "SUM" not in command("export", "items") + command("export", "verdicts")


@pytest.mark.parametrize(("file_format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_no_exported_cell_runs_as_a_formula(fill, command, file_format, delimiter):
    fill()
    for kind in KINDS:
        text = io.StringIO(command("export", kind, "--format", file_format), newline="")
        cells = {cell for row in csv.reader(text, delimiter=delimiter) for cell in row}
        assert "'=1+1" in cells
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@", "＝"))]


def test_an_apostrophe_in_somebody_elses_file_stays(command, write, exported):
    command("import_items", write("a.csv", "question,answer\nq,'=1\n"))
    assert exported("items", "answers") == [(["'=1"],)]


def test_small_pages_give_the_same_export(fill, exported, monkeypatch):
    fill()
    whole = [exported(kind) for kind in KINDS]
    monkeypatch.setattr(paging, "ROWS_PER_STATEMENT", 3)
    assert [exported(kind) for kind in KINDS] == whole


def test_long_values_make_short_lots():
    half = paging.LOT_SIZE // 2
    assert list(paging.in_lots([half, half, 1, 2 * half, 1], int)) == [[half, half], [1, 2 * half], [1]]


def test_a_failed_write_leaves_the_old_file(write, tmp_path):
    path = write("out.csv", "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_failed_write_through_a_link_leaves_the_old_file(write, tmp_path):
    (tmp_path / "link").symlink_to(write("out.csv", "old"))
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "link"):
        raise KeyboardInterrupt
    assert (tmp_path / "link").read_text() == "old"


def test_an_export_cannot_overwrite_the_services_own_files(command, refusal, write, settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    (tmp_path / "link.csv").symlink_to(settings.DATA_DIR / "db.sqlite3")
    backup = write("backup", b"SQLite format 3\0")
    for path in ("data/db.sqlite3-wal", "data/../data/secret_key", "data/broker/queue", "link.csv", backup):
        assert "would overwrite" in refusal("export", "items", "--out", tmp_path / path)
    command("export", "items", "--out", settings.DATA_DIR / "items.csv")
    assert (settings.DATA_DIR / "items.csv").exists() and not (settings.DATA_DIR / "db.sqlite3").exists()
