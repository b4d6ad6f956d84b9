"""How long the console takes to serve each of its pages.

`python -m bench.console FOLDER` measures a service on the data in FOLDER/data.
"""

import statistics
import sys
import time
from pathlib import Path
from urllib.parse import quote

import httpx2

from bench.datasets import write_items, write_labels, write_verdicts
from bench.measures import show, time_command
from tests.rig.service import Service

LABELS = 200_000
REPEATS = 5
NOWHERE = "no-row-holds-this"
LISTS = {
    "overview": "",
    "judges": "subjects/",
    "judges, searched": "subjects/?q=judge&state=refused",
    "items": "judges/item/",
    "items, searched": f"judges/item/?q={NOWHERE}",
    "items, filtered": "judges/item/?labelled=yes&answers=two",
    "verdicts": "judges/verdict/",
    "verdicts, searched": f"judges/verdict/?q={NOWHERE}",
    "verdicts, filtered": "judges/verdict/?result=error&purpose=anchor",
    "labels": "annotation/label/",
    "labels, searched": f"annotation/label/?q={NOWHERE}",
    "labels, filtered": "annotation/label/?source=hard_cases&note=with+a+note",
    "annotators": "annotators/",
    "where people differ": "annotators/differences/",
    "skips": "annotation/skip/",
    "versions": "versions/",
    "label targets": "annotation/pool/",
    "leases": "annotation/lease/",
    "leases, searched": f"annotation/lease/?q={NOWHERE}",
    "batches": "judges/batch/",
    "rubric judges": "judges/rubric/",
    "metrics": "judges/metric/",
    "webhooks": "evals/webhook/",
    "users": "eirel/user/",
    "tokens": "eirel/token/",
    "audit log": "eirel/auditevent/",
    "audit log, searched": f"eirel/auditevent/?q={NOWHERE}",
    "audit log, filtered": "eirel/auditevent/?action=claim",
    "import and export": "files/",
}


def pages_of(service: Service) -> dict[str, str]:
    """The rows are the costly ones: the oldest, and the subject with the most labels."""
    ((subject, pool, segment),) = service.sql(
        "SELECT id, pool_id, segment FROM judges_subject JOIN annotation_membership ON subject_id = id "
        "WHERE pool_id = (SELECT pool_id FROM annotation_gold "
        "WHERE pool_id IN (SELECT pool_id FROM annotation_membership) "
        "GROUP BY pool_id ORDER BY COUNT(*) DESC LIMIT 1) LIMIT 1"
    )
    ((label, annotator, item),) = service.sql("SELECT id, annotator, item_id FROM annotation_label ORDER BY id LIMIT 1")
    ((req_id,),) = service.sql(f"SELECT req_id FROM judges_item WHERE id = {item}")
    ((verdict,),) = service.sql("SELECT MIN(id) FROM judges_verdict")
    return LISTS | {
        "subject": f"subjects/{subject}/",
        "disagreements": f"subjects/{subject}/disagreements/",
        "leaderboard": f"leaderboard/?subject={subject}",
        "comparison": f"comparison/?subject={subject}",
        "trend": f"trend/?subject={subject}",
        "item": f"judges/item/{item}/change/",
        "items, by id": f"judges/item/?q={quote(req_id)}",
        "items, oldest page": f"judges/item/?from={item + 100}",
        "items, searched in a segment": f"judges/item/?segment={quote(segment)}&q={NOWHERE}",
        "verdict": f"judges/verdict/{verdict}/change/",
        "verdicts, by item id": f"judges/verdict/?q={quote(req_id)}",
        "verdicts, filtered in a subject": f"judges/verdict/?subject={subject}&result=error",
        "label": f"annotation/label/{label}/change/",
        "labels, of an annotator": f"annotation/label/?annotator={quote(annotator)}",
        "label target": f"annotation/pool/{pool}/change/",
    }


def admin_password(service: Service) -> str:
    return (Path(service.env["EIREL_DATA_DIR"]) / "admin_password").read_text().strip()


def measure(service: Service) -> dict[str, float]:
    """Each page's median milliseconds, after one visit that loads its templates and modules."""
    with httpx2.Client(base_url=service.url, timeout=60, trust_env=False) as browser:
        browser.get("/sign-in/")
        form = {"username": "admin", "password": admin_password(service)}
        browser.post("/sign-in/", data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})

        def milliseconds(path: str) -> float:
            started = time.perf_counter()
            # A redirect to the sign-in page raises too.
            browser.get(f"/admin/{path}").raise_for_status()
            return 1000 * (time.perf_counter() - started)

        return {
            name: round(statistics.median([milliseconds(path) for _ in range(1 + REPEATS)][1:]), 1)
            for name, path in pages_of(service).items()
        }


def run(folder: Path, peer: str | None) -> None:
    """One judge whose every item is labelled."""
    with Service(folder) as service:
        service.run("import_items", write_items(folder / "items.jsonl", LABELS), "--segment=one")
        service.run("import_verdicts", write_verdicts(folder / "verdicts.csv", LABELS, judges=1))
        service.run("import_labels", write_labels(folder / "labels.csv", LABELS, 1000))
        time_command(f"validate, {LABELS:,} labelled items", service, "validate")
        service.serve("--web-only")
        pages = measure(service)
        for page in dict.fromkeys(["subject", "disagreements", *sorted(pages, key=pages.__getitem__)[-3:]]):
            show(f"console page: {page}", pages[page], "ms")


if __name__ == "__main__":
    with Service(sys.argv[1]) as measured:
        measured.serve("--web-only")
        for page, median in measure(measured).items():
            print(f"{median:7.1f} ms  {page}")
