import io
import json
import signal

import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from eirel.accounts.tokens import issue_token
from eirel.db.sql import query
from eirel.models import User
from eirel.runtime.event_loop import run_on_loop
from judges.provider.asking import close_provider
from tests.rig.provider import MODEL, Provider
from tests.rig.service import SHARED_DATA, Service

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    yield
    if connection.vendor == "postgresql":
        # Long-lived threads keep their connections, which would stop the test database from being dropped.
        others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        with django_db_blocker.unblock():
            query(f"SELECT pg_terminate_backend(pid) FROM {others}")


@pytest.fixture
def provider():
    stand_in = Provider()
    yield stand_in
    stand_in.stop()


@pytest.fixture
def local_provider(provider, settings):
    """The stand-in, for code that runs in this process."""
    settings.JUDGE_BASE_URL, settings.JUDGE_MODEL = provider.url, MODEL
    yield provider
    run_on_loop(close_provider())


@pytest.fixture
def service(tmp_path):
    """Not started. Change `service.env` first, then call `service.serve()`."""
    with Service(tmp_path / "service") as made:
        yield made


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("The public labelled sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def api(db):
    """`api(role, name, scopes)` gives an in-process client that holds a token."""

    def client_for(role="admin", name=None, scopes=()):
        user, _ = User.objects.get_or_create(username=name or role, defaults={"role": role})
        return Client(headers={"Authorization": f"Bearer {issue_token(user, role, scopes, actor='test')}"})

    return client_for


@pytest.fixture
def command(db):
    """Runs a management command in this process, and returns its standard output."""

    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
        return output.getvalue()

    return run


@pytest.fixture
def write(tmp_path):
    """`write(name, rows_or_text)` makes a file. Rows are written as JSON Lines."""

    def write_file(name, content):
        if isinstance(content, list):
            content = "".join(f"{json.dumps(row)}\n" for row in content)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
