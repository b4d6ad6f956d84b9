"""A stand-in for an OpenAI-compatible provider, over real HTTP on loopback.

It speaks the protocol itself, so that it can misbehave in any way, and costs a benchmark little.
"""

import asyncio
import json
import re
import threading
from dataclasses import dataclass, field
from functools import cached_property

import uvloop

MODEL = "stand-in/judge"
PRICES = {"prompt": 0.98, "completion": 3.08, "input_cache_read": 0.098}
USAGE = {"prompt_tokens": 900, "completion_tokens": 60, "total_tokens": 960}
CALL_COST = (900 * 0.98 + 60 * 3.08) / 1e6
# One object that is a valid verdict for every role.
VERDICT = {
    "outcome": "correct",
    "failure_mode": None,
    "guidance": "",
    "winner": "A",
    "label": "pass",
    "reason": "It is closer to the reference.",
    "confidence": 0.9,
    **{
        name: {"score": 0.9, "rationale": "Sound."}
        for name in ("grounded_correctness", "retrieval_quality", "instruction_safety")
    },
}


@dataclass
class Request:
    path: str
    head: bytes
    raw: bytes

    @cached_property
    def body(self):
        return json.loads(self.raw)

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    def data(self, name):
        """The text of one fenced block of the prompt."""
        found = re.search(rf'<data name="{name}">\n(.*?)\n</data>', self.prompt, re.DOTALL)
        return found and found[1]

    def header(self, name):
        found = re.search(rf"(?im)^{name}: *(.*?)\r?$", self.head.decode())
        return found and found[1]


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    # Seconds between bytes.
    drip: float = 0
    hang_up: bool = False

    @cached_property
    def encoded(self):
        body = self.body if isinstance(self.body, str | bytes) else json.dumps(self.body)
        body = body.encode() if isinstance(body, str) else body
        headers = {"content-type": "application/json", **self.headers, "content-length": len(body)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"HTTP/1.1 {self.status} X\r\n{lines}\r\n".encode() + body


def completion(content, finish_reason="stop", usage=USAGE, **options):
    message = {"role": "assistant", "content": content}
    return Reply({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}, **options)


def verdict(delay=0, **fields):
    return completion(json.dumps(VERDICT | fields), delay=delay)


def error(status, **options):
    return Reply({"detail": "The balance is $0; pay EXAMPLE_ADDRESS."}, status, **options)


def cut_off():
    return completion('{"outcome": "corr', "length")


class Provider:
    """Set `respond` to a function from a Request to a Reply, or queue replies with `script`."""

    def __init__(self, port=0, keep_requests=True):
        self.keep_requests = keep_requests
        self.reset()
        self._connections = set()
        self._loop = uvloop.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.port = port
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def reset(self):
        self.respond = lambda request: verdict()
        self.catalogue = {"data": [{"id": MODEL, "pricing": PRICES}]}
        self.requests = []
        self.calls = self.most_in_flight = 0
        self._answering = set()

    @property
    def in_flight(self):
        return len(self._answering)

    def script(self, *replies):
        """The last reply repeats."""
        queue = list(replies)
        self.respond = lambda request: queue.pop(0) if len(queue) > 1 else queue[0]

    @property
    def env(self):
        return {
            "EIREL_EVAL_JUDGE_BASE_URL": self.url,
            "EIREL_EVAL_JUDGE_MODEL": MODEL,
            "EIREL_EVAL_JUDGE_API_KEY": "stand-in-key",
        }

    def start(self):
        listening = self._loop.create_server(lambda: _Connection(self), "127.0.0.1", self.port, backlog=4096)
        self._server = asyncio.run_coroutine_threadsafe(_awaited(listening), self._loop).result()
        self.port = self._server.sockets[0].getsockname()[1]

    def stop(self):
        """Refuses connections until it is started again."""

        async def close():
            self._server.close()
            for connection in list(self._connections):
                connection.transport.abort()

        asyncio.run_coroutine_threadsafe(close(), self._loop).result()


async def _awaited(awaitable):
    return await awaitable


class _Connection(asyncio.Protocol):
    def __init__(self, provider):
        self.provider = provider
        self.buffer = b""

    def connection_made(self, transport):
        self.transport = transport
        self.provider._connections.add(self)

    def connection_lost(self, error):
        self.provider._connections.discard(self)

    def data_received(self, data):
        self.buffer += data
        head, separator, rest = self.buffer.partition(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: *(\d+)", head)
        if not separator or len(rest) < (int(length[1]) if length else 0):
            return
        self.buffer = b""
        request, provider = Request(head.split(b" ", 2)[1].decode(), head, rest), self.provider
        if request.path.partition("?")[0].endswith("/models"):
            return self.transport.write(Reply(provider.catalogue).encoded)
        provider.calls += 1
        if provider.keep_requests:
            provider.requests.append(request)
        reply = provider.respond(request)
        provider._answering.add(self)
        provider.most_in_flight = max(provider.most_in_flight, provider.in_flight)
        if reply.delay:
            provider._loop.call_later(reply.delay, self.answer, reply)
        else:
            self.answer(reply)

    def answer(self, reply):
        self.provider._answering.discard(self)
        if reply.hang_up:
            self.transport.abort()
        else:
            self.send(reply.encoded, reply.drip)

    def send(self, data, drip):
        if self.transport.is_closing() or not data:
            return
        size = max(1, data.find(b"\r\n\r\n") + 4 if data.startswith(b"HTTP/") else 1) if drip else len(data)
        self.transport.write(data[:size])
        if drip:
            self.provider._loop.call_later(drip, self.send, data[size:], drip)
