import signal
from contextlib import suppress
from typing import Any

from celery import shared_task
from celery.signals import task_prerun, worker_shutdown, worker_shutting_down
from django.db import Error, close_old_connections

from eirel.db import heartbeats
from eirel.db.group_writer import forget_old_writers
from eirel.files.uploads import forget_old_uploads
from eirel.runtime.wakeups import shutting_down


@shared_task(name="eirel.heartbeat")
def heartbeat() -> None:
    """Beat sends it and a worker runs it, so it shows that both are alive."""
    heartbeats.beat(heartbeats.WORKER)


@shared_task(name="eirel.tidy_up")
def tidy_up() -> None:
    forget_old_writers()
    forget_old_uploads()


@task_prerun.connect
def drop_dead_connection(**_: Any) -> None:
    close_old_connections()


@worker_shutting_down.connect
def wind_down(**_: Any) -> None:
    shutting_down.set()
    # At a second Ctrl-C, Celery would leave at once, without the verdicts that are being paid for.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@worker_shutdown.connect
def stop_heartbeat(**_: Any) -> None:
    with suppress(Error):  # It also lapses by itself.
        heartbeats.stop(heartbeats.WORKER)
