"""The processes that `serve` runs beside the web server."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

logger = logging.getLogger(__name__)

loss_listeners: list[Callable[[int], None]] = []


def stop_with_parent(parent: int) -> None:
    """Shuts this process down if its parent is killed, so that nothing is left behind."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True, name="parent-watch").start()


def report_lost(calls: int) -> None:
    """As a process stops: the command that started it then fails. A full disk must not keep this from it."""
    if calls:
        logger.error("The verdicts of %d calls were lost: neither the database nor the disk took them", calls)
        for listener in loss_listeners:
            listener(calls)


class Supervisor:
    """Keeps some of our own commands running."""

    def __init__(self, commands: Sequence[str], is_stopping: Callable[[], bool]) -> None:
        self._children: dict[str, subprocess.Popen[bytes] | None] = dict.fromkeys(commands)
        self._is_stopping = is_stopping
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True, name="supervisor")

    def start(self) -> None:
        self._thread.start()

    def stop(self, grace_seconds: float) -> list[str]:
        """Returns the commands that did not end cleanly."""
        self._stopped.set()
        self._thread.join()
        for child in filter(None, self._children.values()):
            try:
                child.wait(grace_seconds)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
        # One that is still starting has no handler for the signal yet, and nothing to lose.
        clean = {0, -signal.SIGTERM, -signal.SIGINT, 130}
        return [command for command, child in self._children.items() if child and child.returncode not in clean]

    def _keep_running(self) -> None:
        # Waiting first also lets the web server have the processor while it starts.
        while not self._stopped.wait(0.5) and not self._is_stopping():
            for command, child in self._children.items():
                if child is None or child.poll() is not None:
                    if child:
                        logger.error("The %s ended with code %s; starting it again", command, child.returncode)
                    self._children[command] = subprocess.Popen(
                        [sys.executable, "-m", "config", command, f"--parent={os.getpid()}"],
                        cwd=Path(__file__).parents[2],
                    )
        for child in filter(None, self._children.values()):
            child.terminate()
