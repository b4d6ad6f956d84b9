import pytest

from tests.evals.monitoring.stand_in import honest
from tests.rig.provider import PRICES


@pytest.fixture
def model(local_provider):
    local_provider.respond = honest
    local_provider.catalogue["data"].append({"id": "new", "pricing": PRICES})
    return local_provider
