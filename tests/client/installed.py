"""Installs the client's wheel in a new environment, and runs a user's script there against a real server."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.rig.service import ROOT, Service

TYPED = """
from typing import Literal, assert_type
from eirel_client import AsyncClient, Client

async def check(client: Client, awaited: AsyncClient) -> None:
    assert_type(client.judge_pairwise(bundle={"answers": ["a", "b"]})["winner"], Literal["A", "B", "tie"])
    assert_type((await awaited.versus(baseline="a", candidate="b"))["cases"], int)
    client.judge_eval(bundel={})  # type: ignore[call-arg]
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def main():
    with tempfile.TemporaryDirectory() as temporary, Service(Path(temporary) / "service") as service:
        folder = Path(temporary)
        python = folder / "venv/bin/python"
        run(
            sys.executable,
            "-m",
            "build",
            "--outdir",
            "dist",
            shutil.copytree(ROOT / "client", folder / "source"),
            cwd=folder,
        )
        run(sys.executable, "-m", "venv", "venv", cwd=folder)
        run(python, "-m", "pip", "install", "-q", *(folder / "dist").glob("*.whl"), cwd=folder)
        assert "Requires: httpx\n" in run(python, "-m", "pip", "show", "eirel-judge-client", cwd=folder)
        (folder / "typed.py").write_text(TYPED)
        run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "typed.py", cwd=folder)
        service.serve()
        token = service.auth()["Authorization"].removeprefix("Bearer ")
        run(python, "-I", ROOT / "tests/client/journey.py", service.url, token, cwd=folder)
    print("The installed client works.")


if __name__ == "__main__":
    main()
