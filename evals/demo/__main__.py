"""Fills the demo's folder. The `demo` command starts it, in an environment that names nothing else."""

import logging
import sys

import django
from django.conf import settings

from eirel.runtime.demo_marker import is_simulated

if __name__ == "__main__":
    if not is_simulated() or settings.DATABASES["default"]["NAME"] != settings.DATA_DIR / "db.sqlite3":
        sys.exit("This is not the demo's database. Run the demo command instead.")
    django.setup()
    # The story tells of each promotion itself.
    logging.disable(logging.INFO)

    from evals.demo.story import Story

    Story(say=lambda line: print(line, file=sys.stderr)).play()
