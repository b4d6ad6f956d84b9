import multiprocessing
import os
import socket
from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from eirel.accounts.first_admin import create_first_admin
from eirel.runtime.processes import Supervisor
from eirel.runtime.web_process import load_application
from eirel.terminal import commands

MAX_CONNECTIONS = 8192
STDERR_HANDLER = {"class": "logging.StreamHandler", "stream": "ext://sys.stderr"}


class Command(commands.Command):
    help = "Migrates, then runs the web server, a Celery worker and beat."
    requires_system_checks = ["eirel"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default=settings.HOST)
        parser.add_argument("--port", type=int, default=settings.PORT)
        parser.add_argument("--workers", type=int, default=1, help="web processes (default: 1)")
        parser.add_argument("--web-only", action="store_true", help="leave Celery to other hosts")

    def handle(self, *_: Any, host: str, port: int, workers: int, web_only: bool, **options: Any) -> None:
        address = free_address(host, port)
        sign_in = create_first_admin()
        connection.close()
        # Children start in another folder, where a relative path would mean something else.
        os.environ["EIREL_DATA_DIR"] = str(settings.DATA_DIR)
        grace_seconds = int(settings.JUDGE_TIMEOUT_SECONDS) + 15
        server = Granian(
            "config.asgi",
            address=address,
            port=port,
            workers=workers,
            interface=Interfaces.ASGI,
            http=HTTPModes.http1,
            websockets=False,
            backlog=MAX_CONNECTIONS,
            backpressure=MAX_CONNECTIONS,
            respawn_failed_workers=True,
            workers_kill_timeout=grace_seconds,
            log_level=LogLevels.error,
            log_dictconfig={"handlers": {"console": STDERR_HANDLER, "access": STDERR_HANDLER}},
        )
        celery = Supervisor([] if web_only else ["worker", "beat"], lambda: server.interrupt_signal)
        self.say(f"eirel-judge is starting on http://{f'[{host}]' if ':' in host else host}:{port}/")
        self.say(f"The judge model is {settings.JUDGE_MODEL}, and the data folder is {settings.DATA_DIR}")
        if sign_in:
            self.say(sign_in)
        losses, loss_sender = multiprocessing.Pipe(duplex=False)
        celery.start()
        try:
            server.serve(target_loader=partial(load_application, loss_sender))
        finally:
            failed = celery.stop(grace_seconds)
        lost = 0
        while losses.poll():
            lost += losses.recv()
        if lost:
            raise CommandError(f"The verdicts of {lost} calls were lost.")
        if failed:
            raise CommandError(f"The {' and '.join(failed)} did not stop cleanly. The log above says why.")


def free_address(host: str, port: int) -> str:
    """Granian would share a busy port with its owner, and split the calls between two services."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}: {error}.") from None
    return str(address[0])
