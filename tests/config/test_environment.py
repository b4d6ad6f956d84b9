import re
import subprocess
import sys

import environ
import pytest

from config.environment import number, switch, text
from tests.rig.service import ROOT


@pytest.mark.parametrize(
    ("env", "networks"),
    [
        ({}, "127.0.0.0/8 ::1/128"),
        ({"EIREL_HTTPS": "on"}, ""),
        ({"EIREL_HTTPS": "on", "EIREL_OPEN_NETWORKS": "10.0.0.0/8"}, "10.0.0.0/8"),
    ],
)
def test_behind_a_proxy_no_network_is_open_unless_it_is_listed(service, env, networks):
    command = [sys.executable, "-c", "from config.settings import OPEN_NETWORKS; print(*OPEN_NETWORKS)"]
    assert subprocess.check_output(command, env=service.env | env, cwd=ROOT, text=True).strip() == networks


def test_values_that_django_environ_misreads(monkeypatch):
    """Should it come to read them as we do, it can take the place of ours."""
    for name, value in {"BUDGET": "1e3", "COST": "1,000", "KEY": "$3cret", "CERTIFIED": "onn"}.items():
        monkeypatch.setenv(name, value)
    library = environ.Env()
    assert (number("BUDGET", 2.0), library.float("BUDGET")) == (1000, 13)
    assert (number("COST", 2.0), library.float("COST")) == (2, 1)
    assert (text("KEY"), library.str("KEY", "")) == ("$3cret", "")
    assert library.bool("CERTIFIED") is False
    with pytest.raises(SystemExit, match="CERTIFIED must be on or off"):
        switch("CERTIFIED", False)


def test_the_manual_lists_every_variable_and_no_other():
    read, listed = (
        set(re.findall(r"\bEIRE(?:L|TES)_[A-Z_]+", (ROOT / path).read_text()))
        for path in ("config/settings.py", "docs/settings.md")
    )
    assert read == listed
