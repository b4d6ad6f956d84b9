"""Made-up text and ledgers for the benchmarks. The labels in them are simulated."""

import gzip
import json
import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import openpyxl
import pyarrow.csv
import pyarrow.parquet

WORDS = [
    "the",
    "of",
    "and",
    "to",
    "in",
    "a",
    "is",
    "that",
    "for",
    "it",
    "as",
    "was",
    "with",
    "be",
    "by",
    "on",
    "not",
    "this",
    "are",
    "or",
    "from",
    "at",
    "which",
    "but",
    "have",
    "an",
    "they",
    "were",
    "river",
    "capital",
    "treaty",
    "engine",
    "protein",
    "orbit",
    "harbour",
    "census",
    "theorem",
    "dynasty",
    "glacier",
    "tariff",
    "alloy",
    "system",
    "answer",
    "measured",
    "founded",
    "crossed",
    "reported",
    "became",
    "followed",
    "between",
    "during",
    "because",
    "however",
    "roughly",
    "1848",
    "1912",
    "42",
    "3.5%",
]
SEGMENTS = 100
JUDGES = 10


@cache
def _corpus() -> str:
    words = random.Random(0).choices(WORDS, k=200_000)
    return " ".join(
        word + (".\n" if index % 97 == 0 else "," if index % 13 == 0 else "") for index, word in enumerate(words)
    )


def prose(number: int, size: int) -> str:
    """Different for each number."""
    start = number * 7919 % 500_000
    return f"Answer {number}. {_corpus()[start : start + size]}"[:size]


def item_rows(count: int, size: int = 200) -> Iterator[dict[str, object]]:
    for number in range(count):
        yield {
            "item_id": f"item-{number}",
            "segment": f"segment-{number % SEGMENTS}",
            "question": f"Question {number}: which river crosses the capital?",
            "answers": [prose(number, size)],
            "expected_answer": "the river by the harbour",
        }


def write_items(path: Path, count: int, size: int = 200) -> Path:
    with path.open("w") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in item_rows(count, size))
    return path


def write_sheets(folder: Path, count: int) -> list[Path]:
    """One sheet in each format, with a column for a person and one for a judge."""
    chance = random.Random(3)
    rows = [
        {"id": row["item_id"], "prompt": row["question"], "output": prose(number, 200), "reference": "the river"}
        | {"person": _label(number, chance, 0.03), "auto": _label(number, chance, 0.1)}
        for number, row in enumerate(item_rows(count))
    ]
    paths = [folder / f"sheet.{ending}" for ending in ("csv", "jsonl", "csv.gz", "parquet", "xlsx")]
    table = pyarrow.Table.from_pylist(rows)
    pyarrow.csv.write_csv(table, paths[0])
    paths[1].write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    paths[2].write_bytes(gzip.compress(paths[0].read_bytes()))
    pyarrow.parquet.write_table(table, paths[3])
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in (table.column_names, *map(dict.values, rows)):
        sheet.append(list(cells))
    book.save(paths[4])
    return paths


def _label(number: int, chance: random.Random, error_rate: float) -> str:
    return "correct" if (number * 2654435761 % 1000 < 550) != (chance.random() < error_rate) else "wrong"


def write_verdicts(path: Path, count: int, judges: int = JUDGES) -> Path:
    """One verdict for each item. One in twenty is an abstention, and so a hard case."""
    chance = random.Random(1)
    with path.open("w") as file:
        file.write("item_id,judge,label,confidence,cost_usd\n")
        for number in range(count):
            label = "" if chance.random() < 0.05 else _label(number, chance, 0.1)
            judge = number // SEGMENTS % judges
            file.write(f"item-{number},judge-{judge},{label},{chance.uniform(0.5, 1):.3f},0.001\n")
    return path


def write_labels(path: Path, count: int, second_opinions: int = 0) -> Path:
    """With no second opinions every segment stays starved, so that the queue has work to offer."""
    chance = random.Random(2)
    with path.open("w") as file:
        file.write("item_id,annotator,label\n")
        for annotator, numbers in (("simulated-1", count), ("simulated-2", second_opinions)):
            file.writelines(f"item-{number},{annotator},{_label(number, chance, 0.03)}\n" for number in range(numbers))
    return path
