"""The product's settings, cut off from the developer's own environment and data."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith(("EIREL_", "EIRETES_"))]:
    del os.environ[name]
os.environ["EIREL_DATA_DIR"] = tempfile.mkdtemp(prefix="eirel-test-")
os.environ["EIREL_DATABASE_URL"] = os.environ.get("TEST_POSTGRES_URL", "")
atexit.register(shutil.rmtree, os.environ["EIREL_DATA_DIR"], ignore_errors=True)

from config.settings import *  # noqa: E402, F403
from config.settings import DATA_DIR, DATABASES  # noqa: E402

if not os.environ["EIREL_DATABASE_URL"]:
    # A real file, as other threads must see the same database.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
