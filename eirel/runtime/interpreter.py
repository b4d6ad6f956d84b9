"""Interpreter settings for a process that holds hundreds of calls, or rows, in flight."""

import gc
import sys
from collections.abc import Iterable
from importlib import import_module


def import_without(module: str, extras: Iterable[str]) -> None:
    """Imports a module that would load any of these that it finds. Whoever needs one can still import it."""
    hidden = [name for name in extras if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module(module)
    finally:
        for name in hidden:
            del sys.modules[name]


def tune_interpreter() -> None:
    """Call it once start-up has imported everything."""
    # What start-up built lives for ever, and a call's objects for seconds: walking them often finds nothing.
    gc.freeze()
    gc.set_threshold(5000, 5, 5)
    # The ledger's thread gives up the interpreter for each row, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0005)
