"""Against a real server. `python -m tests.client.installed` does the same from the wheel."""

import re
import subprocess
import sys

import pytest

from tests.client import journey
from tests.rig.service import ROOT


@pytest.fixture
def token(service):
    service.serve()
    return service.auth()["Authorization"].removeprefix("Bearer ")


def test_from_a_batch_to_a_gate(service, token):
    journey.main(service.url, token)


@pytest.mark.parametrize("page", ["client/README.md", "docs/client.md"])
def test_the_examples_run_as_written(service, token, page):
    script = "\n".join(re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text()))
    env = service.env | {"EIREL_URL": service.url, "EIREL_TOKEN": token, "PYTHONPATH": str(ROOT / "client")}
    assert "correct" in subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
