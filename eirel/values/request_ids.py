import logging
import random
from contextvars import ContextVar

current_request_id: ContextVar[str] = ContextVar("request_id", default="")
# The ids are no secret, and asking the system for each would give up the interpreter to other threads.
_chance = random.Random()


def new_request_id() -> str:
    return f"req_{_chance.getrandbits(64):016x}"


class RequestIdFilter(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        record.request_id = current_request_id.get() or "-"
        return True
