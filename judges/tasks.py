import threading
from typing import Any

from celery import shared_task
from celery.signals import worker_ready, worker_shutdown

from eirel.loop import run_on_loop
from eirel.tuning import tune_interpreter
from judges.batches.runner import Runner
from judges.provider.asking import close_provider, warm_up

_running = threading.Lock()
_wanted = threading.Event()


@shared_task(name="judges.run_batches")
def run_batches() -> None:
    """One runner in a worker serves every batch, and looks again if it was woken while finishing."""
    _wanted.set()
    while _wanted.is_set() and _running.acquire(blocking=False):
        try:
            _wanted.clear()
            run_on_loop(Runner().run())
        finally:
            _running.release()


@worker_ready.connect
def open_connections(**_: Any) -> None:
    run_on_loop(warm_up())
    tune_interpreter()


@worker_shutdown.connect
def close_connections(**_: Any) -> None:
    run_on_loop(close_provider())
