"""Drives the product in this process, by its commands."""

import io
import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.test import override_settings

from eirel.runtime.event_loop import run_on_loop
from judges.grading import reuse
from judges.provider.asking import close_provider
from tests.rig.provider import MODEL, Provider

Row = dict[str, Any]


def run(*arguments: object) -> str:
    output = io.StringIO()
    with redirect_stderr(io.StringIO()) as remarks:
        call_command(*map(str, arguments), stdout=output, stderr=remarks)
    return output.getvalue()


def result_of(*arguments: object) -> Any:
    return json.loads(run(*arguments, "--json"))


def run_on(command: str, rows: Iterable[Row], *options: object) -> str:
    with tempfile.TemporaryDirectory(prefix="eirel-bench-") as folder:
        path = Path(folder, "rows.jsonl")
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return run(command, path, *options)


def judged(rows: Iterable[Row], *options: object) -> list[Row]:
    return [json.loads(line) for line in run_on("judge", rows, *options).splitlines()]


def readings() -> dict[str, Row]:
    """By subject id, after a validation."""
    return {row["subject"]["id"]: row for row in result_of("validate")["judges"]["subjects"]}


def start_afresh() -> None:
    call_command("flush", interactive=False, verbosity=0)
    reuse._shared.clear()


@contextmanager
def stand_in() -> Iterator[Provider]:
    provider = Provider(keep_requests=False)
    try:
        with override_settings(JUDGE_BASE_URL=provider.url, JUDGE_MODEL=MODEL):
            yield provider
    finally:
        run_on_loop(close_provider())
        provider.stop()
