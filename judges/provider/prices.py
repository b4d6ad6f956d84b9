"""What calls cost, from the provider's own figures."""

import json
import logging
import math
from dataclasses import dataclass
from typing import Any

logger = logging.getLogger(__name__)

MILLION = 1e6


@dataclass(frozen=True)
class Price:
    """In USD for a million tokens."""

    input: float
    output: float
    cached: float


@dataclass(slots=True)
class Meter:
    """What one verdict has used so far, over all of its attempts."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None
    unreadable_replies: int = 0
    transcript: str = ""

    def add(self, usage: Any, price: Price | None) -> None:
        counts = usage if isinstance(usage, dict) else {}
        prompt, completion = _amount(counts.get("prompt_tokens")), _amount(counts.get("completion_tokens"))
        if prompt is not None and (total := _amount(counts.get("total_tokens"))):
            # Gemini bills thinking as output, yet counts it only in the total.
            completion = max(completion or 0, total - prompt)
        self.calls += 1
        self.prompt_tokens += int(prompt or 0)
        self.completion_tokens += int(completion or 0)
        cost = _amount(counts.get("cost"))
        if cost is None and price and prompt is not None and completion is not None:
            cached = min(prompt, _amount(_at(usage, "prompt_tokens_details", "cached_tokens")) or 0)
            cost = ((prompt - cached) * price.input + cached * price.cached + completion * price.output) / MILLION
        if cost is not None:
            self.cost_usd = (self.cost_usd or 0) + cost


def configured_prices(text: str) -> dict[str, Price]:
    """Reads EIRETES_LLM_PRICING_JSON, whose keys are `chutes:MODEL` or the bare model."""
    try:
        entries = dict(json.loads(text or "{}"))
    except (TypeError, ValueError):
        logger.warning("EIRETES_LLM_PRICING_JSON is not a JSON object, and is ignored")
        return {}
    prices = {}
    for key, entry in entries.items():
        rates = (_at(entry, f"{side}_per_mtok_usd") for side in ("input", "output", "cached_input"))
        if price := _price(*rates):
            prices[key.removeprefix("chutes:")] = price
        else:
            logger.warning("EIRETES_LLM_PRICING_JSON has no usable prices for %r", key)
    return prices


def listed_prices(catalogue: Any) -> dict[str, Price]:
    """Reads a provider's /models."""
    models = _at(catalogue, "data")
    prices = {}
    for model in models if isinstance(models, list) else []:
        chutes = [_at(model, "price", side, "usd") for side in ("input", "output", "input_cache_read")]
        common = [_at(model, "pricing", side) for side in ("prompt", "completion", "input_cache_read")]
        # OpenRouter writes prices for one token, as strings. Chutes writes numbers, for a million.
        unit = MILLION if isinstance(common[0], str) else 1
        if price := _price(*chutes) or _price(*common, unit=unit):
            prices[str(_at(model, "id"))] = price
    return prices


def _price(*rates: Any, unit: float = 1) -> Price | None:
    given_input, output, cached = map(_amount, rates)
    if given_input is None or output is None:
        return None
    return Price(given_input * unit, output * unit, (given_input if cached is None else cached) * unit)


def _amount(value: Any) -> float | None:
    if value is None:
        return None
    try:
        amount = float(value)
    except (OverflowError, TypeError, ValueError):
        return None
    return amount if math.isfinite(amount) and 0 <= amount < 1e12 else None


def _at(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document
