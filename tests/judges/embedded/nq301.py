"""NQ301's answers with their strict-majority human labels, read from outside the repository."""

import csv
import json
from collections import Counter
from pathlib import Path

DATA = Path(__file__).parents[3].parent / "shared/data"


def labelled_answers():
    """Pairs of an item and whether most people called its answer correct. Ties are left out."""
    margins = Counter()
    with (DATA / "nq301/human_labels.csv").open(encoding="utf-8") as labels:
        for row in csv.DictReader(labels):
            margins[row["item_id"]] += 1 if row["label"] == "correct" else -1
    with (DATA / "nq301/items.jsonl").open(encoding="utf-8") as lines:
        items = [json.loads(line) for line in lines]
    return [(item, margins[item["item_id"]] > 0) for item in items if margins[item["item_id"]]]
