import logging

from celery import shared_task

from annotation.queue import retention

logger = logging.getLogger(__name__)


@shared_task(name="annotation.apply_retention")
def apply_retention() -> None:
    if removed := retention.apply_retention():
        logger.info("Retention removed %d items", removed)
