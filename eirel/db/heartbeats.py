"""Heartbeats and locks that lapse by themselves when their holder is killed."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from eirel.db.sql import first_line, with_fresh_connection
from eirel.models import Heartbeat

logger = logging.getLogger(__name__)

WORKER = "worker"
LAPSE_SECONDS = 4 * settings.HEARTBEAT_SECONDS
# How far the clocks of two hosts may differ.
CLOCK_SKEW = timedelta(seconds=LAPSE_SECONDS)


def beat(name: str, seconds: float = LAPSE_SECONDS) -> None:
    now = timezone.now()
    heartbeat = Heartbeat(name=name, at=now, until=now + timedelta(seconds=seconds))
    Heartbeat.objects.bulk_create(
        [heartbeat], update_conflicts=True, unique_fields=["name"], update_fields=["at", "until"]
    )


def stop(name: str) -> None:
    Heartbeat.objects.filter(name=name).delete()


def alive() -> dict[str, Heartbeat]:
    """A sign of life from the future says nothing: the clock has been set back since."""
    now = timezone.now()
    return {beat.name: beat for beat in Heartbeat.objects.filter(until__gt=now, at__lte=now + CLOCK_SKEW)}


@contextmanager
def exclusively(name: str) -> Iterator[bool]:
    """Yields whether this process got the lock, which is renewed for as long as the block runs."""
    now = timezone.now()
    Heartbeat.objects.bulk_create([Heartbeat(name=name, at=now, until=now)], ignore_conflicts=True)
    # After the clock is set back, a holder has the usual time to show that it is alive, and no more.
    from_the_future = Heartbeat.objects.filter(name=name, at__gt=now + CLOCK_SKEW)
    from_the_future.update(at=now, until=now + timedelta(seconds=LAPSE_SECONDS))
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
