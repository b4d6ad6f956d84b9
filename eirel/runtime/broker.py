"""A Celery broker that needs no server: a folder of wake-ups."""

import uuid
from functools import cached_property
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    """kombu's filesystem transport writes a message under its final name, where a reader can find half of it."""

    @cached_property
    def folder(self) -> Path:
        folder = Path(self.connection.client.transport_options["folder"])
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        draft = self.folder / f"{uuid.uuid4()}.draft"
        draft.write_text(dumps(message))
        # Named after the task: wake-ups that pile up while no worker runs collapse into one.
        draft.replace(self.folder / f"{message['headers']['task']}.{queue}")

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        for path in self._waiting(queue):
            taken = self.folder / f"{uuid.uuid4()}.taken"
            try:
                path.replace(taken)
                return loads(taken.read_text())
            except (FileNotFoundError, ValueError):
                continue  # Another worker took it, or a power cut emptied it.
            finally:
                taken.unlink(missing_ok=True)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._waiting(queue))

    def _purge(self, queue: str) -> int:
        waiting = self._waiting(queue)
        for path in waiting:
            path.unlink(missing_ok=True)
        return len(waiting)

    def _waiting(self, queue: str) -> list[Path]:
        return list(self.folder.glob(f"*.{queue}"))


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    global_state = virtual.BrokerState()

    def __init__(self, client: Any, **options: Any) -> None:
        super().__init__(client, **options)
        self.state = self.global_state
