"""The provider stand-in, in a process of its own."""

import asyncio
import json
import multiprocessing
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from bench.load import LENGTH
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


def _serve_plainly() -> None:
    """As anyone would write one: asyncio's own loop and streams, with JSON read and written for each call."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                if length := LENGTH.search(head):
                    json.loads(await reader.readexactly(int(length[1])) or "null")
                writer.write(verdict().encoded)
                await writer.drain()
        writer.close()

    async def serve() -> None:
        async with await asyncio.start_server(answer, "127.0.0.1", PORT, backlog=4096):
            await asyncio.sleep(3600)

    asyncio.run(serve())


@contextmanager
def stand_in(delay: float = 0, refused_share: float = 0, *, plain: bool = False) -> Iterator[None]:
    if is_listening(PORT):
        raise SystemExit(f"The provider stand-in needs port {PORT}.")
    serve = _serve_plainly if plain else partial(_serve, delay, refused_share)
    process = multiprocessing.get_context("spawn").Process(target=serve, daemon=True)
    process.start()
    try:
        wait_for(lambda: is_listening(PORT), what="the stand-in")
        yield
    finally:
        process.kill()
        process.join()
