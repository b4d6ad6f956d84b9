"""Keeps an uploaded file while its sender looks at how it is read."""

import re
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.conf import settings

FOLDER = "uploads"
KEPT_SECONDS = 3600


def keep_upload(name: str, chunks: Iterable[bytes]) -> str:
    """Returns its token."""
    forget_old_uploads()
    token = secrets.token_hex(16)
    (settings.DATA_DIR / FOLDER).mkdir(mode=0o700, exist_ok=True)
    (folder := settings.DATA_DIR / FOLDER / token).mkdir()
    try:
        # The reader goes by the name's ending, and quotes the name in its errors.
        with (folder / (re.sub(r"[^\w.-]", "_", name)[-60:].lstrip(".") or "file")).open("wb") as copy:
            copy.writelines(chunks)
    except OSError:
        shutil.rmtree(folder)
        raise
    return token


def find_upload(token: str) -> Path | None:
    is_token = re.fullmatch(r"[0-9a-f]{32}", token)
    return next((settings.DATA_DIR / FOLDER / token).glob("*"), None) if is_token else None


def forget_upload(path: Path) -> None:
    shutil.rmtree(path.parent, ignore_errors=True)


def forget_old_uploads() -> None:
    for folder in (settings.DATA_DIR / FOLDER).glob("*"):
        with suppress(FileNotFoundError):
            if abs(time.time() - folder.stat().st_mtime) > KEPT_SECONDS:
                shutil.rmtree(folder)
