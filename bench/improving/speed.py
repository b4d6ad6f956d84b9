"""`tune`, `cascade` and `compare` on a subject with 10,000 verdicts and with a million, and an instant provider."""

import json
import random
from collections.abc import Iterable
from pathlib import Path

from bench.datasets import prose
from bench.ledger import LARGE, SMALL
from bench.measures import time_command
from bench.stand_in import ENV, stand_in
from tests.rig.provider import MODEL
from tests.rig.service import Service

LABELS = 600


def written(path: Path, rows: Iterable[dict[str, object]]) -> Path:
    with path.open("w") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)
    return path


def items(numbers: range) -> Iterable[dict[str, object]]:
    for number in numbers:
        answer = f"It is {number}." if number % 3 else prose(number, 200)
        yield {"item_id": number, "question": f"Lot {number}?", "answer": answer, "expected_answer": str(number)}


def fill(service: Service, count: int) -> str:
    """Returns the subject. Its first verdict is the stand-in's, and the others are imported in its name."""
    path, chance = service.folder / "rows.jsonl", random.Random(0)
    service.run("judge", written(path, items(range(1))))
    service.run("import_items", written(path, items(range(1, count))))
    (first,) = service.export("verdicts")
    judge = {name: first[name] for name in ("judge", "model", "prompt_sha", "eval_ver", "label", "cost_usd")}
    service.run("import_verdicts", written(path, (judge | {"item_id": number} for number in range(1, count))))
    labels = (
        {"item_id": number, "annotator": f"simulated-{person}", "label": "correct" if number % 3 else "wrong"}
        for number in chance.sample(range(count), LABELS)
        for person in (1, 2)
    )
    service.run("import_labels", written(path, labels))
    return service.sql("SELECT id FROM judges_subject")[0][0]


def run(folder: Path, peer: str | None) -> None:
    for count in (SMALL, LARGE):
        with Service(folder / str(count), **ENV) as service, stand_in():
            subject = fill(service, count)
            for command in ("tune", "cascade"):
                time_command(f"{command}, {count:,} verdicts and {LABELS} labelled items", service, command, subject)
            time_command("compare, two models", service, "compare", f"--model={MODEL}", "--model=other")
