"""Heartbeats and locks that lapse by themselves when their holder is killed."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import Error, connection
from django.utils import timezone

from eirel.db import first_line, insert, sql_time, with_fresh_connection
from eirel.models import Pulse
from eirel.wakeups import HEARTBEAT_SECONDS

logger = logging.getLogger(__name__)

WORKER = "worker"
LAPSE_SECONDS = 4 * HEARTBEAT_SECONDS


def beat(name: str, seconds: float = LAPSE_SECONDS) -> None:
    now = timezone.now()
    pulse = Pulse(name=name, at=now, until=now + timedelta(seconds=seconds))
    Pulse.objects.bulk_create([pulse], update_conflicts=True, unique_fields=["name"], update_fields=["at", "until"])


def mark(name: str, at: datetime) -> bool:
    """Notes a moment, and returns whether it is news. It waits for a transaction that is noting one now."""
    ending = "ON CONFLICT (name) DO UPDATE SET at = excluded.at, until = excluded.until "
    ending += "WHERE eirel_pulse.at <> excluded.at RETURNING name"
    return bool(insert("eirel_pulse", "name, at, until", [(name, sql_time(at), sql_time(at))], ending))


def forget_the_dead() -> None:
    if (dead := Pulse.objects.filter(until__lt=timezone.now() - timedelta(days=30))).exists():
        dead.delete()


def stop(name: str) -> None:
    Pulse.objects.filter(name=name).delete()


def alive() -> dict[str, Pulse]:
    return {pulse.name: pulse for pulse in Pulse.objects.filter(until__gt=timezone.now())}


@contextmanager
def exclusively(name: str) -> Iterator[bool]:
    """Yields whether this process got the lock, which is renewed for as long as the block runs."""
    now = timezone.now()
    Pulse.objects.bulk_create([Pulse(name=name, at=now, until=now)], ignore_conflicts=True)
    lapsed = Pulse.objects.filter(name=name, until__lte=timezone.now())
    if not lapsed.update(at=now, until=now + timedelta(seconds=LAPSE_SECONDS)):
        yield False
        return
    finished = threading.Event()
    renewer = threading.Thread(target=_renew, args=(name, finished), daemon=True)
    renewer.start()
    try:
        yield True
    finally:
        finished.set()
        renewer.join()
        stop(name)


def _renew(name: str, finished: threading.Event) -> None:
    while not finished.wait(HEARTBEAT_SECONDS):
        try:
            with_fresh_connection(beat, name)
        except Error as error:
            logger.warning("Could not renew the lock %s: %s", name, first_line(error))
    connection.close()
