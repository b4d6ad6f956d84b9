"""Files, the queue, the registry and the pages, on a small ledger and on a large one."""

import os
from pathlib import Path
from statistics import median

from bench import console, labelling
from bench.datasets import write_items, write_labels, write_sheets, write_verdicts
from bench.load import judge_body, run_load
from bench.measures import median_ms, seconds_of, show, time_command
from bench.stand_in import ENV, stand_in
from tests.rig.provider import MODEL
from tests.rig.service import API, POSTGRES_URL, Service

QUEUE = f"{API}/evals/annotation-queue"
IDLE_TICK = (
    "import timeit; from evals.monitoring.loop import tick; print(sorted(timeit.repeat(tick, number=1, repeat=9))[4])"
)
# BENCH_SIZE=20000 tries the benchmark itself quickly.
LARGE = int(os.environ.get("BENCH_SIZE", "1000000"))
SMALL = 10_000


def run(folder: Path, peer: str | None) -> None:
    with Service(folder / "files") as service:
        time_command("create_token, on an empty data folder", service, "create_token", "--user=a", "--role=admin")
        time_command("invite", service, "invite", "b")
        time_command("demo, without serving", service, "demo", "--no-serve", f"--data-dir={folder / 'demo'}")
        for count in (100, LARGE // 10):
            items = write_items(folder / "items.jsonl", count)
            time_command(f"import_items, {count:,}", service, "import_items", items, f"--prefix={count}")
        time_command(
            "judge, 10,000 items, embedded judge", service, "judge", write_items(folder / "items.jsonl", 10_000)
        )
    each_format(folder / "formats")
    one_large_gold_set(folder / "gold")
    with Service(folder / "small", **ENV) as small, Service(folder / "large", **ENV) as large, stand_in():
        for service, count in ((small, SMALL), (large, LARGE)):
            print(f"\n{count:,} items and verdicts, 100 segments, 1,000 subjects, {count // 20:,} labels")
            fill(service, count)
            service.serve("--web-only")
            time_routes(service)
        # In turns, so that a drift in the machine's speed falls on both.
        rates = [[eval_rate(service) for service in (small, large)] for _ in range(5)]
        few, many = map(median, zip(*rates, strict=True))
        show("eval, 64 callers", many, "/s", f"{many / few:.0%} of the small ledger's {few:.0f}")
        pages = console.measure(large)
        slowest = max(pages, key=pages.__getitem__)
        show(f"slowest of {len(pages)} console pages", pages[slowest], "ms", slowest)
        for name, took in labelling.measure(large).items():
            show(f"labelling page: {name}", took, "ms")


def each_format(folder: Path) -> None:
    count, maps = LARGE // 10, ("--map=label:h=person", "--map=verdict:j=auto")
    with Service(folder) as service:
        service.run("imports")
        sheets = write_sheets(service.folder, count)
        for number, path in enumerate(sheets):
            time_command(f"import, {count:,} items, {path.name}", service, "import", path, f"--prefix={number}-")
        name = f"{count:,} items, verdicts and labels"
        time_command(f"import, {name}", service, "import", sheets[0], *maps)
        time_command(f"take_back, {name}", service, "take_back", len(sheets) + 1)
        time_command(f"report, {name}", service, "report", sheets[0], *maps, f"--out={service.folder / 'report.html'}")


def eval_rate(service: Service) -> float:
    return run_load(f"{service.url}/v1/judge/eval", judge_body("eval"), 64, seconds=3).rate


def fill(service: Service, count: int) -> None:
    folder, labels = service.folder, count // 20
    time_command("import_items", service, "import_items", write_items(folder / "items.jsonl", count))
    time_command("import_verdicts", service, "import_verdicts", write_verdicts(folder / "verdicts.csv", count))
    second = labels * 3 // 100
    time_command(
        "import_labels", service, "import_labels", write_labels(folder / "labels.csv", labels - second, second)
    )
    for kind in ("items", "verdicts", "labels"):
        time_command(f"export {kind}", service, "export", kind)
    time_command("validate", service, "validate")
    if not POSTGRES_URL:
        time_command("backup", service, "backup", folder / "backup.sqlite3")
        time_command("restore", service, "restore", folder / "backup.sqlite3", "--replace")
    show("idle tick of the loop", 1000 * float(service.run("shell", "--no-imports", "-c", IDLE_TICK).stdout), "ms")


def time_routes(service: Service) -> None:
    headers = service.auth("annotator")
    for strategy in ("starved_segments", "hard_cases"):
        for count in (1, 200):
            took = []
            for _ in range(25):
                claims: list[dict] = []
                body = {"k": count, "strategy": strategy}
                took.append(seconds_of(lambda: claims.append(service.post(f"{QUEUE}/claim", body, headers))))  # noqa: B023
                req_ids = [item["req_id"] for item in claims[0]["items"]]
                if len(req_ids) != count:
                    raise SystemExit(f"A claim of {count} gave {len(req_ids)} items")
                service.post(f"{QUEUE}/release", {"req_ids": req_ids}, headers)
            show(f"claim of {count}, {strategy}", 1000 * median(took), "ms")
    outcomes = {"outcomes": [{"req_id": req_id, "label": "wrong"} for req_id in req_ids]}
    show(
        "POST outcomes, 200 labels", 1000 * seconds_of(lambda: service.post(f"{API}/outcomes", outcomes, headers)), "ms"
    )
    for path in (f"{API}/evals/judges", "/metrics"):
        show(f"GET {path}", median_ms(lambda path=path: service.http.get(path, headers=service.auth())), "ms")
    # Claimed afresh, as releasing what is already free would do no work.
    held = service.post(f"{QUEUE}/claim", body, headers)["items"]
    release = {"req_ids": [item["req_id"] for item in held]}
    show(
        "POST release, 200 leases", 1000 * seconds_of(lambda: service.post(f"{QUEUE}/release", release, headers)), "ms"
    )
    verdicts = {"verdicts": [{"req_id": req_id, "judge": "outside", "label": "wrong"} for req_id in req_ids]}
    receipts: list[dict] = []
    took_verdicts = seconds_of(lambda: receipts.append(service.post(f"{API}/evals/verdicts", verdicts)))
    if receipts[0]["rejected"]:
        raise SystemExit(f"Verdicts were rejected: {receipts[0]['rejected'][0]}")
    show("POST verdicts, 200 of them", 1000 * took_verdicts, "ms")


def one_large_gold_set(folder: Path) -> None:
    with Service(folder, **ENV) as service, stand_in():
        service.run("import_items", write_items(folder / "items.jsonl", 10_000), "--segment=one")
        service.run("import_verdicts", write_verdicts(folder / "verdicts.csv", 10_000, judges=1))
        service.run("import_labels", write_labels(folder / "labels.csv", 10_000, 4000))
        service.serve("--web-only")
        subject = f"{API}/evals/judges/{service.get(f'{API}/evals/judges')['subjects'][0]['subject']['id']}"
        show("POST validate, 10,000 labelled items", median_ms(lambda: service.post(f"{subject}/validate"), 5), "ms")
        for path in ("history", "estimate", "disagreements"):
            show(
                f"GET {path}, the same subject", median_ms(lambda path=path: service.get(f"{subject}/{path}"), 5), "ms"
            )
        time_command(
            "compare, 2 models on 1,000 items", service, "compare", f"--model={MODEL}", "--model=b", "--limit=1000"
        )
