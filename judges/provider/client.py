"""One HTTP exchange with the provider. The only importer of the openai SDK."""

import asyncio
import json
import logging
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp
import httpx2
import openai
import orjson
from django.conf import settings

from judges.provider.complaints import Complaint
from judges.provider.failures import JudgeFailure
from judges.provider.prices import Price, configured_prices, listed_prices

logger = logging.getLogger(__name__)

PRICE_REFRESH_SECONDS = 3600
PRICE_RETRY_SECONDS = 60
FIRST_PRICES_SECONDS = 1


class _Sdk(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, Any]:
        """Without the SDK's telemetry, and without what OPENAI_* variables hold for another host."""
        headers = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "eirel-judge"}
        # Azure's versioned API keeps the Authorization header for its own tokens.
        return headers | {"api-key": self.api_key} if "api-version=" in settings.JUDGE_BASE_URL else headers


class Client:
    """Belongs to the event loop that made it."""

    def __init__(self) -> None:
        connections = settings.JUDGE_CONCURRENCY + 1
        base, mark, query = settings.JUDGE_BASE_URL.partition("?")
        self._sdk = _Sdk(
            base_url=base,
            # Left empty, the SDK would send OPENAI_API_KEY to this host.
            api_key=settings.JUDGE_API_KEY or "none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=10),
            http_client=openai.DefaultAioHttpClient(
                limits=httpx2.Limits(max_connections=connections, keepalive_expiry=30)
            ),
        )
        # Given whole, it saves the SDK from joining it on each call.
        self._completions_url = f"{base.rstrip('/')}/chat/completions{mark}{query}"
        self._models_url = f"{base.rstrip('/')}/models{mark}{query}"
        self._configured_prices = configured_prices(settings.JUDGE_PRICING_JSON)
        self._listed_prices: dict[str, Price] = {}
        self._prices_settled = asyncio.Event()
        self._price_refresher = asyncio.create_task(self._refresh_prices())
        asyncio.get_running_loop().call_later(FIRST_PRICES_SECONDS, self._prices_settled.set)

    async def complete(self, request: dict[str, Any]) -> Any:
        """Returns the body of a 200, whatever it holds."""
        try:
            response = await self._sdk.post(
                self._completions_url, content=orjson.dumps(request), cast_to=httpx2.Response
            )
            return json.loads(response.content)
        except openai.APIStatusError as error:
            complaint = Complaint.read(error.status_code, error.body, request["messages"][-1]["content"])
            raise JudgeFailure.of(complaint, _retry_after(error.response.headers)) from None
        except (openai.OpenAIError, httpx2.HTTPError, aiohttp.ClientError, OSError, RecursionError, ValueError):
            raise JudgeFailure("provider_error") from None

    async def price_of(self, model: str) -> Price | None:
        if model not in self._configured_prices:
            # Only the first calls after a start can get here before the catalogue does.
            await self._prices_settled.wait()
        return self._configured_prices.get(model) or self._listed_prices.get(model)

    async def close(self) -> None:
        self._price_refresher.cancel()
        await self._sdk.close()

    async def _refresh_prices(self) -> None:
        while True:
            pause = PRICE_REFRESH_SECONDS
            try:
                async with asyncio.timeout(30):
                    response = await self._sdk.get(self._models_url, cast_to=httpx2.Response)
                self._listed_prices = listed_prices(json.loads(response.content)) or self._listed_prices
            except Exception as error:
                logger.debug("No prices from /models: %s", type(error).__name__)
                pause = PRICE_RETRY_SECONDS
            self._prices_settled.set()
            await asyncio.sleep(pause)


def _retry_after(headers: httpx2.Headers) -> float:
    """In seconds, from either of the header's two forms."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0.0
