from typing import Any
from urllib.parse import urlsplit

from django.apps import AppConfig
from django.conf import settings
from django.core import checks


class EirelConfig(AppConfig):
    name = "eirel"
    verbose_name = "Access"

    def ready(self) -> None:
        checks.register(check_settings, "eirel")


def check_settings(**_: Any) -> list[checks.CheckMessage]:
    urls = {"EIREL_EVAL_JUDGE_BASE_URL": settings.JUDGE_BASE_URL, "EIREL_WEBHOOK_URL": settings.WEBHOOK_URL}
    faults: list[checks.CheckMessage] = [
        checks.Error(f"{name} is not a web address.", hint="Start it with https://.", id="eirel.E001")
        for name, url in urls.items()
        if url and urlsplit(url).scheme not in {"http", "https"}
    ]
    if settings.WEBHOOK_URL and not settings.WEBHOOK_SECRET:
        hint = "Set EIREL_WEBHOOK_SECRET, so that the receiver can tell our calls from forged ones."
        faults.append(checks.Warning("Webhooks are unsigned.", hint=hint, id="eirel.W001"))
    return faults
