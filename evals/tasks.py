from celery import shared_task

from evals.monitoring import loop, webhooks


@shared_task(name="evals.tick")
def tick() -> None:
    loop.tick()
    webhooks.deliver_due()


@shared_task(name="evals.deliver_webhooks")
def deliver_webhooks() -> None:
    webhooks.deliver_due()
