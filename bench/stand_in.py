"""The provider stand-in, in a process of its own."""

import multiprocessing
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tests.rig.provider import MODEL, Provider, error, verdict
from tests.rig.servers import is_listening, wait_for

PORT = 18096
URL = f"http://127.0.0.1:{PORT}/v1"
ENV = {"EIREL_EVAL_JUDGE_BASE_URL": URL, "EIREL_EVAL_JUDGE_MODEL": MODEL, "EIREL_EVAL_JUDGE_API_KEY": "none"}


def _serve(delay: float, refused_share: float) -> None:
    provider, chance = Provider(PORT, keep_requests=False), random.Random(0)
    answer, refusal = verdict(delay=delay), error(429)
    provider.respond = lambda _: refusal if chance.random() < refused_share else answer
    time.sleep(3600)


@contextmanager
def stand_in(delay: float = 0, refused_share: float = 0) -> Iterator[None]:
    if is_listening(PORT):
        raise SystemExit(f"The provider stand-in needs port {PORT}.")
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(delay, refused_share), daemon=True)
    process.start()
    try:
        wait_for(lambda: is_listening(PORT), what="the stand-in")
        yield
    finally:
        process.kill()
        process.join()
