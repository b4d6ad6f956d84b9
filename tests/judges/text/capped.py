"""Run a snippet in a process that is killed when it uses too much memory or processor time."""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent


def run_capped(code, megabytes=500, seconds=20):
    caps = (
        "import resource\n"
        f"resource.setrlimit(resource.RLIMIT_DATA, ({megabytes} << 20, resource.RLIM_INFINITY))\n"
        f"resource.setrlimit(resource.RLIMIT_CPU, ({seconds}, resource.RLIM_INFINITY))\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", caps + dedent(code)], cwd=Path(__file__).parents[3], capture_output=True, text=True
    )
    assert done.returncode == 0, (done.returncode, done.stderr[-2000:])
