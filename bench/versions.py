"""Conversations, versions and reuse on the judge routes."""

import itertools
import json
from collections.abc import Callable
from pathlib import Path

from bench.datasets import prose
from bench.load import judge_body, run_load
from bench.measures import median_ms, show
from bench.stand_in import ENV, stand_in
from tests.rig.service import API, Service, eval_request

SECONDS = 5


def conversations() -> Callable[[], bytes]:
    turns = [{"role": ("user", "assistant")[turn % 2], "content": prose(turn, 200)} for turn in range(9)]
    bundle = {
        "messages": [*turns, {"role": "assistant", "content": "@"}],
        "contexts": [prose(n, 500) for n in range(5)],
    }
    template, numbers = json.dumps({"bundle": bundle, "expected_answer": "A river"}).encode(), itertools.count()
    return lambda: template.replace(b"@", b"%d" % next(numbers))


def reusing(distinct: int) -> Callable[[], bytes]:
    numbers = itertools.count()
    return lambda: json.dumps(eval_request(f"{distinct} {next(numbers) % distinct}", reuse=True)).encode()


def run(folder: Path, peer: str | None) -> None:
    with stand_in(), Service(folder, **ENV) as service:
        service.serve()
        service.wait_until_ready()
        for name, body in {
            "plain": judge_body("eval"),
            "10 turns and 5 passages": conversations(),
            "reuse, all new": reusing(10**9),
            "reuse, 1,000 distinct": reusing(1000),
        }.items():
            load = run_load(f"{service.url}/v1/judge/eval", body, 64, seconds=SECONDS)
            show(f"eval, {name}, 64 callers", load.rate, "/s", f"{load.errors} errors" if load.errors else "")
        listing = f"{API}/evals/versions"
        show("GET versions", median_ms(lambda: service.get(listing)), "ms")
        version = service.get(listing)["versions"][0]["id"]
        show(
            "POST use, with its wait for other processes",
            median_ms(lambda: service.post(f"{listing}/{version}/use")),
            "ms",
        )
