import pytest

from judges.definitions import choices
from judges.grading import reuse


@pytest.fixture(autouse=True)
def without_waits(monkeypatch):
    """Nothing is left over from another test's calls, and no other process has to follow a switch."""
    monkeypatch.setattr(reuse, "_shared", {})
    monkeypatch.setattr(choices, "SETTLING_SECONDS", 0)
