import shutil

import pytest

from tests.rig.servers import Postgres, Redis
from tests.rig.service import POSTGRES_URL, Service


@pytest.fixture
def redis():
    if not POSTGRES_URL or not shutil.which("redis-server"):
        pytest.skip("Needs PostgreSQL and Redis: run `make test-postgres`")
    with Redis() as server:
        yield server


@pytest.fixture
def judged(service, provider):
    """A service, not yet started, whose judge is the stand-in."""
    service.env |= provider.env
    return service


@pytest.fixture
def distributed(judged, redis):
    """PostgreSQL and Redis, not yet started."""
    judged.env["EIREL_REDIS_URL"] = redis.url
    return judged


@pytest.fixture
def own_postgres(tmp_path, provider, redis):
    """A service with a PostgreSQL server that the test may stop."""
    with Postgres() as postgres:
        env = provider.env | {"EIREL_DATABASE_URL": postgres.url, "EIREL_REDIS_URL": redis.url}
        with Service(tmp_path / "own", **env) as service:
            yield service, postgres
