import pytest

from tests.config.api.world import SETTINGS, World
from tests.rig.provider import Provider
from tests.rig.service import Service


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    provider = Provider(keep_requests=False)
    with Service(tmp_path_factory.mktemp("api"), **provider.env, **SETTINGS) as service:
        made = World(service, provider)
        made.start()
        yield made
        # Whatever the tests sent, nothing in the server may have raised.
        assert "Traceback" not in service.log, service.log[service.log.find("Traceback") - 300 :][:5000]
    provider.stop()
