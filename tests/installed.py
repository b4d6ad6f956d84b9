"""Installs the wheel in a new environment, and uses it from an empty folder.

`python -m tests.installed [REQUIREMENT]` tries another source, such as git+file:///path/to/clone.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2

from tests.rig.servers import free_port, is_serving, wait_for
from tests.rig.service import ROOT, eval_request


def install(folder, requirement):
    if not requirement:
        subprocess.run(
            [sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT], check=True, stdout=subprocess.DEVNULL
        )
        (requirement,) = (folder / "dist").glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([folder / "venv/bin/pip", "install", "-q", "-c", ROOT / "requirements.txt", requirement], check=True)
    return folder / "venv/bin"


def use(http, password):
    wait_for(lambda: http.get("/readyz").status_code == 200, what="the worker and beat")
    assert http.post("/v1/judge/eval", json=eval_request()).json()["outcome"] == "correct"
    http.get("/sign-in/")
    form = {
        "username": "admin",
        "password": password,
        "csrfmiddlewaretoken": http.cookies["csrftoken"],
        "next": "/admin/",
    }
    assert http.post("/sign-in/", data=form).status_code == 302
    for path in ("/admin/", "/label/", "/api"):
        page = http.get(path).raise_for_status().text
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert assets, path
        for asset in assets:
            http.get(asset).raise_for_status()


def main(requirement=None):
    with tempfile.TemporaryDirectory() as temporary:
        folder, port = Path(temporary), free_port()
        programs = install(folder, requirement)
        (folder / "empty").mkdir()
        env = {"PATH": os.environ["PATH"], "EIREL_DATA_DIR": "data", "EIRETES_JUDGE_PORT": str(port)}
        with subprocess.Popen([programs / "eiretes-judge-service"], cwd=folder / "empty", env=env) as server:
            try:
                wait_for(lambda: is_serving(port), what="the server")
                with httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as http:
                    use(http, (folder / "empty/data/admin_password").read_text().strip())
                subprocess.run([programs / "eirel-judge", "validate"], cwd=folder / "empty", env=env, check=True)
            finally:
                server.terminate()
        assert server.returncode == 0
    print("The installed package works.")


if __name__ == "__main__":
    main(*sys.argv[1:])
