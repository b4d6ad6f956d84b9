import random

import pytest

from tests.rig.service import API


@pytest.fixture(autouse=True)
def seeded_queue():
    random.seed(0)


@pytest.fixture
def read(api):
    """`read(subject, route, **query)` gives the route's document."""

    def document(subject, route, role="admin", status=200, **query):
        response = api(role).get(f"{API}/evals/judges/{subject}/{route}", query)
        assert response.status_code == status, response.content
        return response.json()

    return document
