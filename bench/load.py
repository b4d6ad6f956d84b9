"""A load generator that speaks just enough HTTP, so that it leaves the processor to what it measures."""

import asyncio
import itertools
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from urllib.parse import urlsplit

import uvloop

from bench.datasets import prose

LENGTH = re.compile(rb"(?i)content-length: *(\d+)")
_numbers = itertools.count()


@dataclass
class Load:
    latencies: list[float] = field(default_factory=list)
    errors: int = 0
    seconds: float = 0

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    @property
    def median_ms(self) -> float:
        return 1000 * median(self.latencies)


def judge_body(route: str, size: int = 2048) -> Callable[[], bytes]:
    """Makes request bodies whose answers all differ."""
    texts = [json.dumps(prose(number, size))[1:-1].encode() for number in range(64)]
    request: dict[str, object] = {"outcome": "correct", "candidate_response": "@", "cost_usd": 0.01}
    if route != "eval/composite":
        request = {
            "bundle": {"question": "Which river crosses the capital?", "answers": ["@"] * (1 + (route == "pairwise"))},
            "expected_answer": "The river by the harbour",
            "applicable_metrics": ["grounded_correctness", "retrieval_quality", "instruction_safety"],
        }
    template = json.dumps(request).encode()
    return lambda: template.replace(b"@", b"%d %b" % (number := next(_numbers), texts[number % 64]))


def run_load(
    url: str, body: Callable[[], bytes], callers: int, *, seconds: float = 600, calls: int = 10**7, plain: bool = False
) -> Load:
    """Each caller sends its next request when it has an answer. It stops at either bound.

    A plain one runs on asyncio's own loop, and writes and parses its JSON for each call.
    """
    address, load, remaining = urlsplit(url), Load(), iter(range(calls))
    if address.hostname not in {"127.0.0.1", "localhost"}:
        raise SystemExit("The benchmark sends load to loopback only.")
    head = f"POST {address.path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n".encode()

    async def caller(until: float) -> None:
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        while time.perf_counter() < until and next(remaining, None) is not None:
            content, sent = json.dumps(json.loads(body())).encode() if plain else body(), time.perf_counter()
            writer.write(b"%bContent-Length: %d\r\n\r\n%b" % (head, len(content), content))
            headers = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(length[1]) if (length := LENGTH.search(headers)) else 0)
            is_stored = json.loads(answer).get("req_id", True) if plain else b'"req_id":null' not in answer
            if headers.startswith(b"HTTP/1.1 200") and is_stored:
                load.latencies.append(time.perf_counter() - sent)
            else:
                load.errors += 1
        writer.close()

    async def all_callers() -> None:
        started = time.perf_counter()
        async with asyncio.timeout(seconds + 120):
            await asyncio.gather(*(caller(started + seconds) for _ in range(callers)))
        load.seconds = time.perf_counter() - started

    (asyncio if plain else uvloop).run(all_callers())
    return load
