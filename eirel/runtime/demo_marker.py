"""Marks a data folder whose labels no person gave, wherever its figures show."""

from django.conf import settings
from django.http import HttpRequest

MARKER = "simulated"
SIMULATED_NOTE = "This is the demo: its items are made up and its labels are simulated. No person gave them."


def is_simulated() -> bool:
    return (settings.DATA_DIR / MARKER).exists()


def context(request: HttpRequest) -> dict[str, str]:
    return {"simulated_note": SIMULATED_NOTE if is_simulated() else ""}
