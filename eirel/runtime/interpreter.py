"""Interpreter settings for a process that holds hundreds of calls, or rows, in flight."""

import gc
import sys


def tune_interpreter() -> None:
    """Call it once start-up has imported everything."""
    # What start-up built lives for ever, and a call's objects for seconds: walking them often finds nothing.
    gc.freeze()
    gc.set_threshold(5000, 5, 5)
    # The ledger's thread gives up the interpreter for each row, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0005)
