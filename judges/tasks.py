import threading
from typing import Any

from celery import shared_task
from celery.signals import worker_init, worker_ready, worker_shutdown

from eirel.runtime.event_loop import run_on_loop
from eirel.runtime.interpreter import tune_interpreter
from eirel.runtime.processes import report_lost
from eirel.runtime.wakeups import shutting_down
from judges.batches.runner import Runner
from judges.batches.spooled import writer
from judges.grading.live import start_judging
from judges.provider.asking import close_provider

LOOK_SECONDS = 1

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


def keep_looking() -> None:
    """A wake-up reaches one worker, which may be the busy one every time. So each also looks for itself."""
    while not shutting_down.wait(LOOK_SECONDS):
        run_batches.apply()


@worker_init.connect
def store_what_was_left(**_: Any) -> None:
    async def replay() -> None:
        writer.replay()

    run_on_loop(replay())


@worker_ready.connect
def start_work(**_: Any) -> None:
    run_on_loop(start_judging())
    tune_interpreter()
    threading.Thread(target=keep_looking, daemon=True, name="batches").start()


@worker_shutdown.connect
def finish_work(**_: Any) -> None:
    shutting_down.set()
    # Celery waits only for a runner that a message started.
    with _running:
        report_lost(run_on_loop(writer.stop()))
        run_on_loop(close_provider())
