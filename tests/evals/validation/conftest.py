import pytest


@pytest.fixture
def admin(api):
    return api()
