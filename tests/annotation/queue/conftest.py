import pytest


@pytest.fixture
def people(api):
    return [api("annotator", f"person-{number}") for number in range(3)]
