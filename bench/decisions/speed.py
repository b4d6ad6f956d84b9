"""The decision routes, on a million calls by 250 candidates. No two give the same answer, which is the slowest case."""

import json
import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from statistics import median

from bench.measures import median_ms, seconds_of, show, time_command, web_process
from tests.rig.service import API, Service

CANDIDATES, CASES, LABELS = 250, 4000, 5000
ROUTES = (
    "estimate",
    "estimate?candidate=system-7",
    "trend?every=day",
    "ranking",
    "versus?baseline=system-0&candidate=system-1",
)


def fill(service: Service) -> None:
    chance, start = random.Random(0), datetime.now(UTC) - timedelta(days=101)
    paths = [service.folder / name for name in ("items.jsonl", "verdicts.csv", "labels.csv")]
    with paths[0].open("w") as items, paths[1].open("w") as verdicts, paths[2].open("w") as labels:
        verdicts.write("item_id,judge,label,confidence\n")
        labels.write("item_id,annotator,label\n")
        for number in range(CANDIDATES * CASES):
            case, system = divmod(number, CANDIDATES)
            row = {"item_id": str(number), "question": f"Question {case}", "answer": f"Answer {number}"}
            at = start + timedelta(days=100 * case / CASES)
            items.write(json.dumps(row | {"candidate": f"system-{system}", "at": at.isoformat()}) + "\n")
            is_right = chance.random() < 0.4 + system / 500
            verdict = "correct" if is_right != (chance.random() < 0.1) else "wrong"
            verdicts.write(f"{number},outside,{verdict},{chance.uniform(0.5, 1):.2f}\n")
            if chance.random() < LABELS / (CANDIDATES * CASES):
                labels.write(f"{number},simulated,{'correct' if is_right else 'wrong'}\n")
    for command, path in zip(("import_items", "import_verdicts", "import_labels"), paths, strict=True):
        service.run(command, path)


def run(folder: Path, peer: str | None) -> None:
    with Service(folder) as service:
        fill(service)
        time_command("rank, 1,000,000 calls that are not packed yet", service, "rank")
        ((packed,),) = service.sql("SELECT SUM(LENGTH(columns)) FROM judges_pack")
        show("packs, for each call", packed / (CANDIDATES * CASES), "bytes")
        time_command("rank", service, "rank")
        time_command("versus", service, "versus", "system-0", "system-249")
        service.serve("--web-only")
        subject = f"{API}/evals/judges/{service.get(f'{API}/evals/judges')['subjects'][0]['subject']['id']}"
        show("GET ranking, the first time in a process", seconds_of(lambda: service.get(f"{subject}/ranking")), "s")
        numbers = count()

        def add_a_call() -> None:
            name = f"late-{next(numbers)}"
            item = {"question": "Question 0", "answer": name, "candidate": "system-0"}
            verdict = {"item_id": name, "item": item, "judge": "outside", "label": "wrong"}
            if rejected := service.post(f"{API}/evals/verdicts", {"verdicts": [verdict]})["rejected"]:
                raise SystemExit(f"A verdict was rejected: {rejected[0]}")

        def add_a_label(role: str = "annotator") -> None:
            """An annotator's is on an item from the queue. An admin's own choice changes more."""
            headers, req_id = service.auth(role), str(next(numbers) * 997)
            if role == "annotator":
                wanted = {"k": 1, "strategy": "starved_segments"}
                req_id = service.post(f"{API}/evals/annotation-queue/claim", wanted, headers)["items"][0]["req_id"]
            outcomes = {"outcomes": [{"req_id": req_id, "label": "wrong"}]}
            if rejected := service.post(f"{API}/outcomes", outcomes, headers)["rejected"]:
                raise SystemExit(f"A label was rejected: {rejected[0]}")

        def after(path: str, writes: list[Callable[[], None]]) -> float:
            for write in writes:
                write()
            return 1000 * seconds_of(lambda: service.get(path))

        changes: dict[str, list[Callable[[], None]]] = {
            "a new call": [add_a_call],
            "an annotator's label": [add_a_label],
            "an admin's label": [lambda: add_a_label("admin")],
            "a call and an annotator's label": [add_a_call, add_a_label],
        }
        show("POST ask", 1000 * seconds_of(lambda: service.post(f"{subject}/ask", {"labels": 100})), "ms")
        for route in ROUTES:
            path = f"{subject}/{route}"
            show(f"GET {route}", median_ms(lambda path=path: service.get(path), 7), "ms")
            for change, writes in changes.items():
                show(f"the same, after {change}", median(after(path, writes) for _ in range(7)), "ms")
        show("web process's memory", web_process(service).memory_info().rss / 2**20, "MB")
