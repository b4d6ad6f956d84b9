"""Messages to Celery workers. All work is also looked for on a timer, so losing one only costs a few seconds."""

import logging
import threading

from celery import current_app
from kombu.exceptions import KombuError

logger = logging.getLogger(__name__)

# Set when this worker is told to stop, so that long tasks wind down.
shutting_down = threading.Event()


def wake(task: str) -> None:
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            current_app.send_task(task, connection=broker, expires=60, ignore_result=True)
    except (KombuError, OSError) as error:
        logger.warning("Could not wake a worker for %s (%s). It will start a little later.", task, type(error).__name__)
