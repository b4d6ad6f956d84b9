import pytest

from tests.rig.provider import Provider
from tests.rig.service import Service


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    stand_in = Provider()
    env = {"EIREL_EVAL_JUDGE_TIMEOUT_SECONDS": 4, "EIREL_EVAL_JUDGE_BUDGET_TOKENS": 500, "OPENAI_ORG_ID": "org-private"}
    with Service(tmp_path_factory.mktemp("judges"), **stand_in.env, **env) as running:
        running.serve("--web-only")
        yield running, stand_in
    stand_in.stop()


@pytest.fixture
def server(shared):
    return shared[0]


@pytest.fixture
def model(shared):
    """The provider behind `server`."""
    shared[1].reset()
    return shared[1]
