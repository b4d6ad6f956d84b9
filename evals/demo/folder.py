"""The demo's own data folder and environment, which keep it away from everything of the operator's."""

import fcntl
import os
import shutil
from pathlib import Path

from eirel.runtime.demo_marker import MARKER, SIMULATED_NOTE
from eirel.values.problems import Invalid

# Celery reads its broker from the environment too, ahead of our settings.
OPERATORS_VARIABLES = ("EIREL_", "EIRETES_", "DJANGO_", "CELERY_")


def environment_for(folder: Path) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(OPERATORS_VARIABLES)} | {
        "DJANGO_SETTINGS_MODULE": "config.settings",
        "EIREL_DATA_DIR": str(folder),
        # A visitor should see their labels count without waiting a minute.
        "EIREL_VALIDATE_EVERY_SECONDS": "5",
    }


def take_over(folder: Path) -> int:
    """Empties a folder that is new or an earlier demo's. Returns a descriptor that locks it until it is closed."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    marker = folder / MARKER
    if any(folder.iterdir()) and not marker.is_file():
        raise Invalid(f"{folder} holds files that are not the demo's. Name an empty folder with --data-dir.")
    lock = os.open(marker, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise Invalid(f"A demo is already running in {folder}. Stop it, or name another --data-dir.") from None
    marker.write_text(f"{SIMULATED_NOTE}\n")
    for path in set(folder.iterdir()) - {marker}:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    return lock
