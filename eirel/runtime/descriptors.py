"""File descriptors for a process that holds a socket or two for each call in flight."""

import fcntl
import os
import resource
from pathlib import Path

# The most that macOS allows. Many systems start a service with 1,024, though it may take more.
WANTED = 10_240


def make_room_for_sockets() -> None:
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    room = min(WANTED, ceiling)
    if allowed < room:
        resource.setrlimit(resource.RLIMIT_NOFILE, (room, ceiling))
    # Linux would grow the table in the first rush of calls, and stop the event loop for 20 ms at each doubling.
    with Path(os.devnull).open() as any_file:
        os.close(fcntl.fcntl(any_file, fcntl.F_DUPFD_CLOEXEC, room // 2))
