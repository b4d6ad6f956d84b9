"""The console in a real browser, on the real server."""

import shutil

import pytest
from playwright.sync_api import expect

from bench.console import admin_password, measure, pages_of
from bench.labelling import chromium
from tests.rig.service import Service

MARKUP = "<img src=x onerror=alert(1)>"
FILES = {
    "items": ["item_id,question,answer,segment", *(f"i{n},Why {n}?,{MARKUP},{MARKUP}" for n in range(60))],
    "verdicts": ["item_id,judge,label,confidence", *(f"i{n},mine,{int(n % 2 or n < 4)},0.{n}" for n in range(60))],
    "labels": ["item_id,annotator,label,note", *(f"i{n},{who},{n % 2},{MARKUP}" for n in range(60) for who in "ab")],
}

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("console")) as service:
        service.serve("--web-only")
        yield service


@pytest.fixture
def page(served):
    """Signed in, with the files uploaded."""
    with chromium() as browser:
        page, dialogs = browser.new_context(base_url=served.url, bypass_csp=True).new_page(), []
        page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: dialogs.append(error.message))
        page.goto("/admin/files/")
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", admin_password(served))
        page.keyboard.press("Enter")
        for kind, lines in FILES.items():
            page.get_by_label("It holds").select_option(kind)
            page.set_input_files("#id_file", {"name": "a.csv", "mimeType": "", "buffer": "\n".join(lines).encode()})
            page.get_by_role("button", name="Preview").click()
            page.get_by_role("button", name="Import", exact=True).click()
            expect(page.locator(".messagelist")).to_contain_text(kind)
        yield page
        assert dialogs == []


def test_from_uploads_to_a_promotion_with_markup_shown_as_text(page):
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="mine").last.click()
    page.get_by_role("button", name="Validate now").click()
    expect(page.locator("h1")).to_contain_text("promoted")
    page.locator(".matrix a").click()
    expect(page.locator("article")).to_have_count(1)
    page.get_by_role("button", name="Spend them, and show the rest").click()
    expect(page.locator("article")).to_have_count(2)
    page.locator("article a").first.click()
    # The answer, two notes, and the segment of the item and of its verdict.
    expect(page.get_by_text(MARKUP)).to_have_count(5)
    expect(page.locator("img")).to_have_count(0)
    page.get_by_role("link", name="Items").click()
    page.get_by_label("Labelled").select_option("no")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()


def test_every_benchmarked_page_is_served_and_fits_a_phone(page, served):
    paths = pages_of(served)
    assert measure(served).keys() == paths.keys()
    page.set_viewport_size({"width": 375, "height": 700})
    for path in (path for path in paths.values() if "?" not in path):
        page.goto(f"/admin/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
