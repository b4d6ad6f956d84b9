import os
import warnings
from argparse import SUPPRESS, ArgumentParser
from importlib import import_module
from typing import Any

from celery.exceptions import SecurityWarning
from django.core.management import CommandError

from eirel.runtime.processes import loss_listeners, stop_with_parent
from eirel.terminal import commands


class Command(commands.Command):
    help = "Runs a Celery worker."
    celery_arguments = ["worker", "--without-gossip", "--without-mingle", "--without-heartbeat"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--parent", type=int, help=SUPPRESS)

    def handle(self, *_: Any, parent: int | None, **options: Any) -> None:
        if parent:
            stop_with_parent(parent)
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        # The worker accepts no pickles, and has the same rights as the web server beside it.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        losses: list[int] = []
        loss_listeners.append(losses.append)
        try:
            import_module("config.celery").app.start(["--quiet", *self.celery_arguments])
        finally:
            if losses:
                raise CommandError(f"The verdicts of {sum(losses)} batch items were lost. They will be judged again.")
