"""The synchronous judge routes, beside a peer's if one is given."""

from collections.abc import Callable
from pathlib import Path
from statistics import median

from bench.load import Load, judge_body, run_load
from bench.measures import median_ms, seconds_of, show, web_process
from bench.stand_in import ENV, stand_in
from tests.rig.service import API, Service

SECONDS, TURNS = 10, 5
RUBRIC = {"name": "done", "metric": "done", "labels": ["pass", "fail"], "rubric": "pass if it answers the question."}
OURS_ALONE = {"task", "rubric/done"}


def run(folder: Path, peer: str | None) -> None:
    with Service(folder, **ENV) as service:

        def beside(
            name: str, route: str, callers: int, figure: Callable[[Load], float], size: int = 2048, plain: bool = False
        ) -> None:
            urls = [f"{url}/v1/judge/{route}" for url in (service.url, None if route in OURS_ALONE else peer) if url]
            body, turns = judge_body(route, size), TURNS if figure is rate else 1
            for url in urls:
                run_load(url, body, min(callers, 8), seconds=1)
            # In turns, so that a drift in the machine's speed falls on both.
            loads = [
                [run_load(url, body, callers, seconds=SECONDS / turns, plain=plain) for url in urls]
                for _ in range(turns)
            ]
            ours, *theirs = (median(map(figure, own)) for own in zip(*loads, strict=True))
            remarks = [
                f"peer {other:,.1f}: {ours / other if figure is rate else other / ours:.1f} times" for other in theirs
            ]
            remarks += [f"{load.errors} errors" for turn in loads for load in turn if load.errors]
            show(name, ours, "/s" if figure is rate else "ms", "; ".join(remarks))

        with stand_in():
            service.serve()
            service.wait_until_ready()
            show("POST rubrics", median_ms(lambda: service.post(f"{API}/evals/rubrics", RUBRIC)), "ms")
            show("GET rubrics", median_ms(lambda: service.get(f"{API}/evals/rubrics")), "ms")
            for route in ("eval", "multi", "pairwise", "task", "rubric/done", "eval/composite"):
                beside(f"{route}, 64 callers", route, 64, rate)
            beside("eval, one caller, median", "eval", 1, latency)
            for route in ("eval", "eval/composite"):
                beside(f"{route}, 100 KB answers, 64 callers", route, 64, rate, 100_000)
        with stand_in(plain=True):
            beside("eval, 64 callers, plain asyncio generator and stand-in", "eval", 64, rate, plain=True)
        with stand_in(delay=1):
            service.server.terminate()
            show("serve answers after a restart", seconds_of(service.serve), "s")
            service.wait_until_ready()
            beside("eval, 256 callers, 1 s provider, median", "eval", 256, latency)
            show("web process's memory after that", web_process(service).memory_info().rss / 2**20, "MB")
            crowd = run_load(f"{service.url}/v1/judge/eval", judge_body("eval"), 1000, calls=2000)
            show("errors with 1,000 calls in flight", crowd.errors, "")
        for path in ("/healthz", "/readyz", "/api", "/api/schema"):
            show(path, median_ms(lambda path=path: service.http.get(path)), "ms")


def rate(load: Load) -> float:
    return load.rate


def latency(load: Load) -> float:
    return load.median_ms
