import shutil

import pytest
from playwright.sync_api import expect

from bench.labelling import chromium


# For a module only: while Playwright runs, Django refuses to use a database from this thread.
@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with chromium() as launched:
        yield launched
