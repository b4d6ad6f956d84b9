"""Heartbeats and locks that lapse by themselves when their holder is killed."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from eirel.db.sql import first_line, insert, sql_time, with_fresh_connection
from eirel.models import Heartbeat

logger = logging.getLogger(__name__)

WORKER = "worker"
LAPSE_SECONDS = 4 * settings.HEARTBEAT_SECONDS


def beat(name: str, seconds: float = LAPSE_SECONDS) -> None:
    now = timezone.now()
    heartbeat = Heartbeat(name=name, at=now, until=now + timedelta(seconds=seconds))
    Heartbeat.objects.bulk_create(
        [heartbeat], update_conflicts=True, unique_fields=["name"], update_fields=["at", "until"]
    )


def mark(name: str, at: datetime) -> bool:
    """Notes a moment, and returns whether it is news. It waits for a transaction that is noting one now."""
    ending = "ON CONFLICT (name) DO UPDATE SET at = excluded.at, until = excluded.until "
    ending += "WHERE eirel_heartbeat.at <> excluded.at RETURNING name"
    return bool(insert("eirel_heartbeat", "name, at, until", [(name, sql_time(at), sql_time(at))], ending))


def forget_the_dead() -> None:
    if (dead := Heartbeat.objects.filter(until__lt=timezone.now() - timedelta(days=30))).exists():
        dead.delete()


def stop(name: str) -> None:
    Heartbeat.objects.filter(name=name).delete()


def alive() -> dict[str, Heartbeat]:
    return {heartbeat.name: heartbeat for heartbeat in Heartbeat.objects.filter(until__gt=timezone.now())}


@contextmanager
def exclusively(name: str) -> Iterator[bool]:
    """Yields whether this process got the lock, which is renewed for as long as the block runs."""
    now = timezone.now()
    Heartbeat.objects.bulk_create([Heartbeat(name=name, at=now, until=now)], ignore_conflicts=True)
    lapsed = Heartbeat.objects.filter(name=name, until__lte=timezone.now())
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
    while not finished.wait(settings.HEARTBEAT_SECONDS):
        try:
            with_fresh_connection(beat, name)
        except Error as error:
            logger.warning("Could not renew the lock %s: %s", name, first_line(error))
    connection.close()
