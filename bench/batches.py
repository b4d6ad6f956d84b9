"""Batches, from the start of the submission until every verdict is stored."""

import json
import time
from pathlib import Path
from statistics import median

from bench.datasets import write_items
from bench.load import judge_body, run_load
from bench.measures import median_ms, seconds_of, show, time_command
from bench.stand_in import ENV, URL, stand_in
from tests.rig.service import Service

BATCHES = "/v1/judge/batches"
CONCURRENCY = 256


def submit(service: Service, count: int, role: str = "eval") -> tuple[float, str]:
    """Returns when it was sent, and the batch's path."""
    body = judge_body("eval")
    content = json.dumps({"role": role, "items": [json.loads(body()) for _ in range(count)]})
    headers = service.auth() | {"Content-Type": "application/json"}
    started = time.perf_counter()
    return started, service.http.post(BATCHES, content=content, headers=headers).headers["location"]


def run_batch(service: Service, count: int, role: str = "eval") -> tuple[float, str]:
    """Returns the items a second, and the batch's path."""
    started, batch = submit(service, count, role)
    while (status := service.get(batch))["status"] in {"queued", "running"} and time.perf_counter() < started + 600:
        # Looking takes the processor from the batch, so it is done often only near the end.
        time.sleep(0.005 if count - status["done"] <= CONCURRENCY else 0.05)
    if status["done"] != count:
        raise SystemExit(f"The batch lost items: {status}")
    return count / (time.perf_counter() - started), batch


def bare_rate(count: int) -> float:
    return run_load(f"{URL}/chat/completions", judge_body("eval"), CONCURRENCY, calls=count).rate


def run(folder: Path, peer: str | None) -> None:
    with Service(folder, **ENV) as service:
        with stand_in(delay=1):
            service.serve()
            service.wait_until_ready()
            run_batch(service, 1)
            rates = {}
            for count, turns in ((2000, 5), (10_000, 1)):
                pairs = [(bare_rate(count), run_batch(service, count)[0]) for _ in range(turns)]
                bare, rates[count] = map(median, zip(*pairs, strict=True))
                each = ", ".join(f"{ours / theirs:.1%}" for theirs, ours in pairs)
                remark = f"{rates[count] / bare:.1%} of a bare client's {bare:.0f}; by turn: {each}"
                show(f"batch of {count:,}, 1 s provider", rates[count], "/s", remark)
        with stand_in(delay=1, refused_share=0.1):
            refused, _ = run_batch(service, 2000)
            show("batch of 2,000, a tenth answering 429", refused, "/s", f"{refused / rates[2000]:.0%} of no faults")
        with stand_in():
            for count in (2000, 10_000):
                show(f"batch of {count:,}, instant provider", run_batch(service, count)[0], "/s")
            show("batch of 1, instant provider", 1000 / run_batch(service, 1)[0], "ms")
            batch = run_batch(service, 2000, "task")[1]
            for path in ("", "/results", "/feedback"):
                took = median_ms(lambda path=path: service.http.get(batch + path, headers=service.auth()), 5)
                show(f"GET batches/ID{path}, 2,000 tasks", took, "ms")
            batch = submit(service, 10_000)[1]
            for action in ("cancel", "retry"):
                took = seconds_of(lambda action=action: service.post(f"{batch}/{action}"))
                show(f"POST batches/ID/{action}, 10,000 items", 1000 * took, "ms")
            service.server.terminate()
            items = write_items(folder / "items.jsonl", 10_000, 2048)
            time_command("judge, 10,000 items, instant provider", service, "judge", items)
            time_command("judge, the same file again", service, "judge", items)
            time_command("calibrate, 1,000 items", service, "calibrate", write_items(folder / "few.jsonl", 1000, 2048))
