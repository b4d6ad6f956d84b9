"""Reads the environment's variables, for the settings alone.

django-environ's casts are not used, as they guess: they read "1e3" as 13 and a mistyped "on" as off, and take a key
that starts with "$" for the name of another variable.
"""

import ipaddress
import json
import logging
import math
import os
from typing import Any, TypeVar

Number = TypeVar("Number", int, float)

logger = logging.getLogger("eirel.settings")


def text(name: str, default: str = "") -> str:
    # Compose turns an unset variable into an empty one.
    return os.environ.get(name, "").strip() or default


def words(name: str, default: str = "") -> list[str]:
    return text(name, default).replace(",", " ").split()


def number(name: str, default: Number, low: float = 0, high: float = 1e9) -> Number:
    try:
        value = float(text(name, str(default)))
    except ValueError:
        value = math.nan
    if low <= value <= high and type(default)(value) == value:
        return type(default)(value)
    logger.warning("%s=%r is not a number from %g to %g; using %s", name, text(name), low, high, default)
    return default


def switch(name: str, default: bool) -> bool:
    value = text(name, str(default)).lower()
    if value not in {"1", "true", "on", "yes", "0", "false", "off", "no"}:
        # No guess: a mistyped "off" must not keep capturing content.
        raise SystemExit(f"{name} must be on or off, not {value!r}.")
    return value in {"1", "true", "on", "yes"}


def json_object(name: str) -> dict[str, Any]:
    try:
        value = json.loads(text(name, "{}"))
    except ValueError as error:
        raise SystemExit(f"{name} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise SystemExit(f"{name} must be a JSON object.")
    return value


def networks(name: str, default: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    # Unlike the other variables, an empty one counts: it closes the judges to tokenless callers.
    listed = words(name) if name in os.environ else default.split()
    try:
        return [ipaddress.ip_network(network, strict=False) for network in listed if network != "none"]
    except ValueError as error:
        raise SystemExit(f"{name} must list networks such as 10.0.0.0/8: {error}.") from None
