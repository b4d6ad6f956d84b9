"""What each web process sets up before Django. It imports this module to find `load_application`."""

import asyncio
import multiprocessing
from collections.abc import Callable
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import uvloop
from granian import loops

from eirel.runtime.descriptors import make_room_for_sockets
from eirel.runtime.processes import loss_listeners, stop_with_parent


class StopOnceLoop(uvloop.Loop):
    """Passes on only the first signal to stop.

    Told a third time, Granian blocks while it holds the interpreter, and the calls in flight are lost. One Ctrl-C can
    be three: the terminal's signal, the parent's, and a repeat by uvloop when the two come close together.
    """

    is_stopping = False

    def add_signal_handler(self, sig: int, callback: Callable[..., object], *args: Any) -> None:  # type: ignore[override]
        def stop_once() -> None:
            if not self.is_stopping:
                self.is_stopping = True
                callback(*args)

        super().add_signal_handler(sig, stop_once)


@loops.register("auto")
def build_loop() -> asyncio.AbstractEventLoop:
    loop: Any = StopOnceLoop()
    asyncio.set_event_loop(loop)
    return loop


def load_application(losses: Connection, module: str) -> Any:
    if parent := multiprocessing.parent_process():
        stop_with_parent(parent.pid or 0)
    make_room_for_sockets()
    loss_listeners.append(losses.send)
    return import_module(module).application
