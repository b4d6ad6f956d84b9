"""The HTTP client under the SDK.

The SDK's own aiohttp client wraps each exchange in httpx's layers for authentication, redirects, cookies and
streamed decoding. They take more time than the exchange, and aiohttp has its own for those that we need.
"""

from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

CONNECT_SECONDS = 10
KEEP_ALIVE_SECONDS = 30
AIOHTTP_WRITES = {"host", "content-length", "accept-encoding", "connection"}


class Request(httpx2.Request):
    """One that the SDK has built, with another body. Calls differ in nothing else."""

    def __init__(self, built: httpx2.Request, body: Any) -> None:
        vars(self).update(vars(built))
        self.body = body
        if not isinstance(built, Request):
            self.address = str(built.url)
            self.fields = {name: value for name, value in built.headers.items() if name not in AIOHTTP_WRITES}


class Success(httpx2.Response):
    """A 200 that has been read. Given the content, httpx would stream it through its decoders once more."""

    def __init__(self, content: bytes, request: Request) -> None:
        super().__init__(200, stream=httpx2.ByteStream(content), request=request)
        self._content, self.is_closed, self.is_stream_consumed = content, True, True


class Transport(httpx2.AsyncClient):
    """For one host. It honours the usual proxy and certificate variables, and sets no deadline but on connecting."""

    def __init__(self, url: str, connections: int) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        address, proxies = urlsplit(url), getproxies()
        proxy = None if proxy_bypass(address.netloc) else proxies.get(address.scheme) or proxies.get("all")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=connections, keepalive_timeout=KEEP_ALIVE_SECONDS, ssl=httpx2.create_ssl_context()
            ),
            proxy=proxy if not proxy or "://" in proxy else f"http://{proxy}",
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
        )

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        assert isinstance(request, Request)
        exchange = self._session.request(request.method, request.address, headers=request.fields, data=request.body)
        async with exchange as response:
            body = await response.read()
        if response.status == 200:
            return Success(body, request)
        wait = response.headers.get("retry-after", "")
        headers = {"retry-after": wait} if wait and wait.isascii() else None
        return httpx2.Response(response.status, headers=headers, content=body, request=request)

    async def aclose(self) -> None:
        await self._session.close()
