import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import platformdirs
from django.conf import settings
from django.core.management import CommandError

from eirel.management.commands.serve import free_address
from eirel.runtime.demo_marker import SIMULATED_NOTE
from eirel.terminal import commands
from evals.demo.folder import environment_for, take_over

HOST = "127.0.0.1"
PACKAGES_FOLDER = Path(__file__).parents[3]


class Command(commands.Command):
    help = "Runs the whole loop on a made-up set with simulated labels, in a data folder of its own, then serves it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=settings.PORT)
        parser.add_argument("--no-serve", action="store_true", help="fill the folder and stop")
        parser.add_argument(
            "--data-dir",
            type=Path,
            default=platformdirs.user_data_path("eirel-judge-demo"),
            help="emptied on each run, so it must be new or an earlier demo's (default: %(default)s)",
        )

    def prepare(self) -> None:
        """This process has the operator's settings, so it leaves every database to its children."""

    def handle(self, *_: Any, port: int, no_serve: bool, data_dir: Path, **options: Any) -> None:
        if not no_serve:
            free_address(HOST, port)
        folder = data_dir.expanduser().resolve()
        lock, environment = take_over(folder), environment_for(folder)
        self.say(SIMULATED_NOTE)
        # No worker runs yet, so wake-ups have nowhere to go.
        filling = environment | {"CELERY_BROKER_URL": "memory://"}
        if subprocess.run([sys.executable, "-m", "evals.demo"], env=filling, cwd=PACKAGES_FOLDER).returncode:
            raise CommandError("The demo could not be filled.")
        self.stdout.write(f"Data folder: {folder}")
        if not no_serve:
            self.stdout.write(f"Console:     http://{HOST}:{port}/admin/")
            self.stdout.write(f"Labelling:   http://{HOST}:{port}/label/")
        self.stdout.write(f"Sign in as admin, with the password {(folder / 'admin_password').read_text().strip()}")
        if no_serve:
            os.close(lock)
            return
        self.stdout.flush()
        os.set_inheritable(lock, True)
        os.chdir(PACKAGES_FOLDER)
        os.execve(sys.executable, [sys.executable, "-m", "config", "serve", "--port", str(port)], environment)
