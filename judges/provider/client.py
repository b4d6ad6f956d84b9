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
from openai._base_client import AsyncAPIClient
from openai._models import FinalRequestOptions

from judges.provider.complaints import Complaint
from judges.provider.failures import JudgeFailure
from judges.provider.prices import Price, configured_prices, listed_prices
from judges.provider.transport import Request, Transport

logger = logging.getLogger(__name__)

PRICE_REFRESH_SECONDS = 3600
PRICE_RETRY_SECONDS = 60
FIRST_PRICES_SECONDS = 1


class _Sdk(openai.AsyncOpenAI):
    """Without its loop of retries, or its renewal of tokens: `asking` does the retrying, and our key is fixed."""

    def prepare(self, method: str, url: str) -> Request:
        """The address and headers are the same for each call, so they are worked out once."""
        return Request(self._build_request(FinalRequestOptions(method=method, url=url)), None)

    async def exchange(self, prepared: Request, body: bytes | None = None) -> Any:
        response = await AsyncAPIClient._send_request(self, Request(prepared, body), stream=True)
        if not 200 <= response.status_code < 300:
            raise self._make_status_error_from_response(response)
        return json.loads(response.content)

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
            timeout=None,
            http_client=Transport(base, connections),
        )
        self._completion = self._sdk.prepare("post", f"{base.rstrip('/')}/chat/completions{mark}{query}")
        self._models = self._sdk.prepare("get", f"{base.rstrip('/')}/models{mark}{query}")
        self._configured_prices = configured_prices(settings.JUDGE_PRICING_JSON)
        self._listed_prices: dict[str, Price] = {}
        self._prices_settled = asyncio.Event()
        self._price_refresher = asyncio.create_task(self._refresh_prices())
        asyncio.get_running_loop().call_later(FIRST_PRICES_SECONDS, self._prices_settled.set)

    async def complete(self, request: dict[str, Any]) -> Any:
        """Returns the body of a 200, whatever it holds."""
        try:
            return await self._sdk.exchange(self._completion, orjson.dumps(request))
        except openai.APIStatusError as error:
            complaint = Complaint.read(error.status_code, error.body, request["messages"][-1]["content"])
            raise JudgeFailure.of(complaint, _retry_after(error.response.headers)) from None
        except (
            openai.OpenAIError,
            httpx2.HTTPError,
            aiohttp.ClientError,
            OSError,
            RecursionError,
            ValueError,
        ) as error:
            cause = Complaint(message=str(error.__cause__ or error).lower())
            raise JudgeFailure("provider_error", complaint=cause) from None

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
                    catalogue = await self._sdk.exchange(self._models)
                self._listed_prices = listed_prices(catalogue) or self._listed_prices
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
