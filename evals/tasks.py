from celery import shared_task

from eirel.runtime.wakeups import wake
from evals.decisions.packing import pack_traffic
from evals.improving import asking, auditing, following, jobs
from evals.models import Improvement
from evals.monitoring import loop, webhooks
from judges.ledger.imports import settle_imports


@shared_task(name="evals.tick")
def tick() -> None:
    """Cascades are audited whether or not validation is automatic. Neither is held up by a fault in the other."""
    try:
        auditing.audit_cascades()
        if Improvement.objects.filter(ended_at=None).exists():
            wake(jobs.TASK)
        if settle_imports():
            following.catch_up()
            pack_traffic()
        asking.forget_old_trials()
    finally:
        loop.tick()
        webhooks.deliver_due()


@shared_task(name="evals.deliver_webhooks")
def deliver_webhooks() -> None:
    webhooks.deliver_due()


@shared_task(name=jobs.TASK)
def run_improvements() -> None:
    jobs.run_waiting()
