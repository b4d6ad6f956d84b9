"""The two clients. They differ only in how they send and wait."""

import asyncio
import os
import time
from typing import Any, Self

import httpx

from eirel_client.routes import Routes
from eirel_client.steps import Pause, Result, Steps

DEFAULT_URL = "http://127.0.0.1:8095"
# The service ends a judge's call at its own deadline, which is often set as high as 300 s.
DEFAULT_TIMEOUT = httpx.Timeout(330, connect=10, pool=None)


def _http_options(url: str | None, token: str | None, options: dict[str, Any]) -> dict[str, Any]:
    headers = httpx.Headers(options.get("headers"))
    if token := (token or os.environ.get("EIREL_TOKEN", "")).strip():
        headers["Authorization"] = f"Bearer {token}"
    base_url = url or os.environ.get("EIREL_URL") or DEFAULT_URL
    if not base_url.startswith(("http://", "https://")):
        raise ValueError(f"The service's address must start with http:// or https://, as in {DEFAULT_URL}")
    return {"timeout": DEFAULT_TIMEOUT, **options, "base_url": base_url, "headers": headers}


class Client(Routes):
    """`url` and `token` default to EIREL_URL and EIREL_TOKEN. Other options, such as `timeout`, go to httpx."""

    def __init__(self, url: str | None = None, token: str | None = None, *, retries: int = 4, **options: Any) -> None:
        self.retries = retries
        self.http = httpx.Client(**_http_options(url, token, options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()

    def _run(self, steps: Steps[Result]) -> Result:
        answer: httpx.Response | httpx.RequestError | None = None
        while True:
            try:
                step = steps.send(answer)
            except StopIteration as end:
                return end.value
            if isinstance(step, Pause):
                time.sleep(step.seconds)
                continue
            try:
                answer = self.http.send(step.request_for(self.http))
            except httpx.RequestError as error:
                answer = error


class AsyncClient(Routes):
    """As `Client`, for asyncio: each method is awaited."""

    def __init__(self, url: str | None = None, token: str | None = None, *, retries: int = 4, **options: Any) -> None:
        self.retries = retries
        self.http = httpx.AsyncClient(**_http_options(url, token, options))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self.http.aclose()

    async def _run(self, steps: Steps[Result]) -> Result:
        answer: httpx.Response | httpx.RequestError | None = None
        while True:
            try:
                step = steps.send(answer)
            except StopIteration as end:
                return end.value
            if isinstance(step, Pause):
                await asyncio.sleep(step.seconds)
                continue
            try:
                answer = await self.http.send(step.request_for(self.http))
            except httpx.RequestError as error:
                answer = error
