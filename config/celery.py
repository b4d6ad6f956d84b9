"""The Celery app. All state lives in the database, so a message is only a wake-up and may be lost."""

from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from celery.signals import setup_logging
from django.conf import settings

SCHEDULE = {
    "eirel.heartbeat": settings.HEARTBEAT_SECONDS,
    "evals.deliver_webhooks": settings.HEARTBEAT_SECONDS,
    "evals.tick": settings.VALIDATE_EVERY_SECONDS,
    "eirel.tidy_up": 3600,
    "annotation.apply_retention": 3600,
}


def verifying(url: str) -> str:
    """Left to itself, kombu takes any certificate. The URL can still name a private authority, in `ssl_ca_certs`."""
    address = urlsplit(url)
    if address.scheme != "rediss":
        return url
    return address._replace(query=urlencode({"ssl_cert_reqs": "required", **dict(parse_qsl(address.query))})).geturl()


app = Celery("eirel-judge")
app.set_default()
app.conf.update(
    include=["eirel.tasks", "judges.tasks", "annotation.tasks", "evals.tasks"],
    # Not Celery's default, so that another application on the same broker keeps its own tasks.
    task_default_queue="eirel-judge",
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_max_retries=None,
    worker_pool="threads",
    # A thread for each kind of task, and spare ones for wake-ups that find the work already running.
    worker_concurrency=8,
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    # No task of ours acknowledges late, so this cancels nothing. Unset, it warns at each lost connection.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    beat_scheduler="eirel.runtime.schedule:SteadyScheduler",
    # No task has a result, so none needs Celery's nightly clean-up.
    result_expires=None,
    beat_schedule={
        task: {"task": task, "schedule": seconds, "options": {"expires": max(seconds, 30)}}
        for task, seconds in SCHEDULE.items()
    },
)
if settings.REDIS_URL:
    app.conf.broker_url = verifying(settings.REDIS_URL)
    app.conf.broker_transport_options = {"socket_timeout": 5, "socket_connect_timeout": 2}
else:
    app.conf.broker_url = "filesystem://localhost"
    app.conf.broker_transport = "eirel.runtime.broker:Transport"
    app.conf.broker_transport_options = {"folder": settings.DATA_DIR / "broker", "polling_interval": 0.01}


@setup_logging.connect
def keep_django_logging(**_: Any) -> None:
    """Having a receiver stops Celery from replacing the LOGGING setting."""
