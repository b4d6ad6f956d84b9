"""Ask the algebra process whether two formulas are equivalent.

SymPy can take any amount of time and memory on a short formula, and a thread cannot be stopped. So it runs in a
child that the kernel ends at its limits. The child starts with the first formula that needs it.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

# Processor time, so that a verdict does not depend on how busy the machine is.
SECONDS_PER_ANSWER = 3.0


class _Child:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, wanted: str, given: str, seconds: float) -> tuple[bool | None, float]:
        """The verdict, and the time that it took."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._process = _start()
            assert self._process.stdin and self._process.stdout
            with suppress(BrokenPipeError):
                self._process.stdin.write(json.dumps([wanted, given, seconds]).encode() + b"\n")
                self._process.stdin.flush()
            if reply := self._process.stdout.readline():
                verdict, spent = json.loads(reply)
                return verdict, spent
            self.stop()
            return None, seconds

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("algebra.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # It gets no keys, and a signal to the server's group does not end it in the middle of a verdict.
        env={"PYTHONHASHSEED": "0", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,
    )
    assert process.stdout
    # A broken installation is an outage, and must not read as a wrong answer.
    if not process.stdout.readline():
        raise RuntimeError(f"The algebra process did not start (exit status {process.wait()}).")
    return process


_child = _Child()
os.register_at_fork(after_in_child=_child.forget)
atexit.register(_child.stop)


class Solver:
    """All the comparisons for one answer, which share one allowance of time."""

    def __init__(self) -> None:
        self._seconds_left = SECONDS_PER_ANSWER

    def is_equivalent(self, wanted: str, given: str) -> bool | None:
        if self._seconds_left <= 0:
            return None
        verdict, spent = _child.ask(wanted, given, self._seconds_left)
        self._seconds_left -= spent
        return verdict
