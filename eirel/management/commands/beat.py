from eirel.management.commands import worker


class Command(worker.Command):
    help = "Runs Celery beat, which schedules validation, webhooks and retention."
    celery_arguments = ["beat"]
